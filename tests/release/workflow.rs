use crate::common::{Sandbox, conda_env, project, run};

#[test]
fn the_github_actions_example_passes_actionlint() {
    let sandbox = Sandbox::new();
    let workflow = std::fs::read_to_string(project("examples/github-actions/release.yml")).unwrap();
    let actionlint = conda_env(&["actionlint"]).join("bin/actionlint");
    let lint =
        |text: &str| run(sandbox.command(&actionlint).arg(sandbox.write("release.yml", text)));
    lint(&workflow).ok();
    lint(&workflow.replace("outputs.distros) }}", "outputs.typo) }}")).says(1, &["typo"]);
    lint(&workflow.replace("\"$DISTRO\"", "$DISTRO")).says(1, &["SC2086"]);
}
