//! What is asked of every host as its scenario lets go of it.

use std::cell::{Cell, RefCell};

use crate::verify::host::Host;
use crate::verify::outcome::{Check, Stop};
use crate::verify::select::packages::PackageFile;

/// The second path is where a stub in another root would write.
const FIND_NO_STUB_RUN: &str =
    "test ! -e /kubesmith/stubs-run && test ! -e /kubesmith/root/kubesmith/stubs-run";

#[derive(Default)]
pub struct Aftermath {
    may_have_run_a_stub: Cell<bool>,
    /// The first that SELinux gave cause for.
    stop: RefCell<Option<Stop>>,
}

impl Aftermath {
    pub fn examine(&self, host: &Host, packages: &[PackageFile]) {
        if !host.try_run(FIND_NO_STUB_RUN).is_ok_and(|output| output.success()) {
            self.may_have_run_a_stub.set(true);
        }
        if let Err(stop) = host.expect_no_denials(packages) {
            self.stop.borrow_mut().get_or_insert(stop);
        }
    }

    /// A denial comes before the scenario's own fault, of which it is the likely cause.
    pub fn judge(&self, own: Check) -> Check {
        match self.stop.take() {
            Some(denial @ Stop::Fault(_)) => Err(denial),
            Some(other) => own.and(Err(other)),
            None => own,
        }
    }

    /// If so, the real program might have done anything, and the scenario has proved nothing.
    pub fn may_have_run_a_stub(&self) -> bool {
        self.may_have_run_a_stub.get()
    }
}
