//! What is asked of every host as its scenario lets go of it.

use std::cell::Cell;

use crate::verify::host::Host;

/// The second path is where a stub in another root would write.
const FIND_NO_STUB_RUN: &str =
    "test ! -e /kubesmith/stubs-run && test ! -e /kubesmith/root/kubesmith/stubs-run";

#[derive(Default)]
pub struct Aftermath {
    may_have_run_a_stub: Cell<bool>,
}

impl Aftermath {
    pub fn examine(&self, host: &Host) {
        if !host.try_run(FIND_NO_STUB_RUN).is_ok_and(|output| output.success()) {
            self.may_have_run_a_stub.set(true);
        }
    }

    /// If so, the real program might have done anything, and the scenario has proved nothing.
    pub fn may_have_run_a_stub(&self) -> bool {
        self.may_have_run_a_stub.get()
    }
}
