#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| kubesmith::fuzzing::kubeconfig(bytes));
