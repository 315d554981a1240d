//! We refuse nothing that kubelet accepts, and pass nothing that it refuses before it dials its runtime.

use super::corners;
use super::generate::Generator;
use super::judges::{Case, tally_until_runtime};
use super::tally::seeds;
use crate::common::host::Host;

fn agrees(versions: &[&'static str], count: u64) {
    let host = Host::boot("debian12");
    for version in versions {
        let generator = Generator::new(version);
        let generated = seeds(version, count).map(|seed| generator.case(seed));
        let cases: Vec<Case> = generated.chain(corners::cases()).collect();
        tally_until_runtime(&host, version, &cases).assert_agreement(version, 20);
    }
}

#[test]
fn a_slice_on_three_minors() {
    agrees(&["1.29.4", "1.33.4", "1.34.3"], 30);
}

mod sweep {
    use super::agrees;
    use crate::slow::VERSIONS;

    #[test]
    fn the_older_minors() {
        agrees(&VERSIONS[..3], 500);
    }

    #[test]
    fn the_newer_minors() {
        agrees(&VERSIONS[3..], 500);
    }
}
