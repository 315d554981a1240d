use crate::common::{Sandbox, conda_env, project, run};

#[test]
fn the_github_actions_examples_pass_actionlint() {
    let sandbox = Sandbox::new();
    let read = |name: &str| {
        std::fs::read_to_string(project("examples/github-actions").join(name)).unwrap()
    };
    let actionlint = conda_env(&["actionlint"]).join("bin/actionlint");
    let lint = |text: &str| run(sandbox.command(&actionlint).arg(sandbox.write("ship.yml", text)));
    lint(&read("nightly.yml")).ok();
    let matrix = read("matrix.yml");
    lint(&matrix).ok();
    lint(&matrix.replace("outputs.distros) }}", "outputs.typo) }}")).says(1, &["typo"]);
    lint(&matrix.replace("\"$DISTRO\"", "$DISTRO")).says(1, &["SC2086"]);
}
