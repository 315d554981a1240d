//! Races kubesmith against other packagers on a real kubelet. Run it with `make bench`.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod bare;
mod report;

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROUNDS: usize = 3;

/// A name, and a shell command that leaves its work in out/. See setup.sh for the files that they use.
const ENTRANTS: [(&str, &str); 14] = [
    ("kubesmith", "$BUILD --distro debian12,el9"),
    ("nfpm", "for p in deb rpm; do $NFPM package -f nfpm.yaml -p $p -t out; done"),
    ("kubesmith gzip:6", "$BUILD --distro debian12,el9 --compression gzip:6"),
    ("nfpm gzip:6", "for p in deb rpm; do $NFPM package -f nfpm-gzip.yaml -p $p -t out; done"),
    ("kubesmith zstd", "$BUILD --distro debian12,el9 --compression zstd"),
    ("kubesmith, deb", "$BUILD --distro debian12"),
    ("kubesmith xz:6, deb", "$BUILD --distro debian12 --compression xz:6"),
    ("dpkg-deb, deb", "dpkg-deb --root-owner-group --build tree out"),
    (
        "cargo-deb, deb",
        "$CARGO_DEB --manifest-path crate/Cargo.toml --no-build --no-strip --output out/",
    ),
    ("kubesmith, rpm", "$BUILD --distro el9"),
    (
        "rpmbuild, rpm",
        "rpmbuild -bb --define \"_topdir $PWD/rpmbuild\" --define \"_rpmdir $PWD/out\" kubelet.spec",
    ),
    ("kubesmith, 15 distros", "$BUILD --distro all"),
    (
        "kubesmith, tenfold input",
        "$KUBESMITH build --jobs 2 --binaries tenfold/kubelet --distro debian12,el9 --out out",
    ),
    ("bare xz", "$RACE bare kubelet out/kubelet.xz"),
];

#[derive(Clone, Copy)]
struct Measure {
    seconds: f64,
    bytes: f64,
    peak_mib: f64,
}

fn main() -> Result<ExitCode> {
    if let [_, mode, from, to] = &std::env::args().collect::<Vec<_>>()[..]
        && mode == "bare"
    {
        return bare::compress(from, to).map(|()| ExitCode::SUCCESS);
    }
    let work = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    measure(include_str!("setup.sh"), work.path())?;

    // Interleaved, so that a slow minute of the machine's falls on everyone.
    let mut runs = BTreeMap::<&str, Vec<Measure>>::new();
    for round in 1..=ROUNDS {
        eprintln!("round {round} of {ROUNDS}");
        for (name, command) in ENTRANTS {
            runs.entry(name).or_default().push(measure(command, work.path())?);
        }
    }
    let results: Vec<(&str, Measure)> =
        ENTRANTS.iter().map(|&(name, _)| (name, median(&runs[name]))).collect();
    Ok(if report::publish(&results)? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn measure(command: &str, folder: &Path) -> Result<Measure> {
    let out = folder.join("out");
    fs::create_dir(&out)?;
    // One entrant's unwritten pages must not slow the next.
    rustix::fs::sync();
    let kubesmith = env!("CARGO_BIN_EXE_kubesmith");
    let start = Instant::now();
    let output = Command::new("time")
        .args(["-f", "%M", "-o", "peak", "sh", "-ec", command])
        .env("KUBESMITH", kubesmith)
        .env("BUILD", format!("{kubesmith} build --jobs 2 --binaries kubelet --out out"))
        .env("RACE", std::env::current_exe()?)
        .current_dir(folder)
        .stdout(Stdio::null())
        .output()?;
    let seconds = start.elapsed().as_secs_f64();
    if !output.status.success() {
        return Err(format!("{command}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    let peak_kib: f64 = fs::read_to_string(folder.join("peak"))?.trim().parse()?;
    let bytes = size_of_packages(&out)? as f64;
    fs::remove_dir_all(out)?;
    Ok(Measure { seconds, bytes, peak_mib: peak_kib / 1024.0 })
}

fn size_of_packages(path: &Path) -> Result<u64> {
    if path.is_dir() {
        return fs::read_dir(path)?.map(|entry| size_of_packages(&entry?.path())).sum();
    }
    let is_package = path.extension().is_some_and(|it| it == "deb" || it == "rpm" || it == "xz");
    Ok(if is_package { path.metadata()?.len() } else { 0 })
}

fn median(runs: &[Measure]) -> Measure {
    let of = |field: fn(&Measure) -> f64| {
        let mut values: Vec<f64> = runs.iter().map(field).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    Measure {
        seconds: of(|it| it.seconds),
        bytes: of(|it| it.bytes),
        peak_mib: of(|it| it.peak_mib),
    }
}
