mod corners;
mod damage;
mod differential;
mod generate;
mod judges;
mod kubeconfigs;
mod runtime;
mod samples;
mod state;
mod tables;
mod tally;
mod yaml;

use std::path::PathBuf;

use crate::common::{conda_env, manual};

/// The newest release of each minor that conda-forge has.
const VERSIONS: [&str; 6] = ["1.29.4", "1.30.3", "1.31.4", "1.32.3", "1.33.4", "1.34.3"];

fn kubelet(version: &str) -> PathBuf {
    conda_env(&[&format!("kubernetes-node={version}")]).join("bin/kubelet")
}

fn table_path(version: &str) -> String {
    format!("pkg/kubelet/{}.tsv", version.rsplit_once('.').unwrap().0)
}

/// The rows of one kind in a file of pkg/kubelet/, without that first column.
fn rows(path: &str, kind: &str) -> Vec<Vec<String>> {
    let columns = |line: &str| {
        let rest = line.strip_prefix(kind)?.strip_prefix('\t')?;
        Some(rest.split('\t').map(String::from).collect())
    };
    manual::page(path).lines().filter_map(columns).collect()
}

/// The same from the table of every minor.
fn rows_of_all(kind: &str) -> Vec<Vec<String>> {
    let pattern = crate::common::project("pkg/kubelet/1.*.tsv");
    let paths = glob::glob(pattern.to_str().unwrap()).unwrap();
    paths.flat_map(|path| rows(path.unwrap().to_str().unwrap(), kind)).collect()
}
