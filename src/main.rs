fn main() -> std::process::ExitCode {
    kubesmith::run(std::env::args_os())
}
