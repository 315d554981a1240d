//! Finds kubelet and its own arguments in a command line that may wrap it.

use crate::model::Version;
use crate::node::systemd::{Argument, Service, Tree, file_name};

/// Programs that run the rest of their command line as it stands.
const PREFIXES: [&str; 11] = [
    "chrt", "env", "exec", "flock", "ionice", "nice", "nohup", "numactl", "prlimit", "stdbuf",
    "taskset",
];
const ENGINES: [&str; 4] = ["ctr", "docker", "nerdctl", "podman"];

pub struct Launch {
    /// kubelet's own: its program or image first.
    pub argv: Vec<Argument>,
    /// The file, where it is on this system and not in an image.
    pub program: Option<String>,
    pub is_in_container: bool,
}

impl Launch {
    /// `None` for a script or the like, which may do anything.
    pub fn find(service: &Service, tree: &Tree) -> Option<Self> {
        let mut argv = service.argv.clone();
        // After `@`, the first word is only the name of the process.
        argv.first_mut()?.text = service.start()?.program.clone();
        if let [shell, option, script] = &argv[..]
            && matches!(file_name(&shell.text), "sh" | "bash" | "dash")
            && option.text.starts_with('-')
            && option.text.ends_with('c')
        {
            argv = plain_command(script, service)?;
        }
        let wrapper = file_name(&argv.first()?.text);
        let is_in_container = ENGINES.contains(&wrapper);
        let position = if is_in_container {
            argv.iter().position(|it| is_image(&it.text))?
        } else if PREFIXES.contains(&wrapper) {
            argv.iter().position(|it| is_kubelet(&it.text) && !it.text.contains('='))?
        } else {
            is_kubelet(wrapper).then_some(0)?
        };
        let mut argv = argv.split_off(position);
        if is_in_container {
            // ctr's name for the container, or the program in the image.
            while argv.get(1).is_some_and(|it| !it.text.starts_with('-')) {
                argv.remove(1);
            }
        }
        let name = &argv[0].text;
        let program = match name.starts_with('/') {
            _ if is_in_container => None,
            true => Some(name.clone()),
            false => tree.program_named(name),
        };
        Some(Self { argv, program, is_in_container })
    }

    /// What the tag of its image says.
    pub fn image_version(&self) -> Result<Version, String> {
        let image = file_name(&self.argv[0].text);
        let version = image.split(':').nth(1).and_then(Version::leading);
        version.ok_or_else(|| format!("the image {image} does not say which kubelet it is"))
    }
}

/// Also one that carries its version, such as kubelet-1.34.3.
fn is_kubelet(path: &str) -> bool {
    let rest = file_name(path).strip_prefix("kubelet");
    rest.is_some_and(|it| {
        it.trim_start_matches(['-', '_', 'v']).chars().all(|c| c.is_ascii_digit() || c == '.')
    })
}

/// As opposed to a volume, which starts with `/` or has a path after its colon.
fn is_image(word: &str) -> bool {
    let name = file_name(word).split([':', '@']).next();
    !word.starts_with(['/', '-'])
        && word.contains('/')
        && !word.contains(":/")
        && !word.contains('=')
        && name == Some("kubelet")
}

/// The words of a script that is one command, with nothing for the shell to do but expand variables.
fn plain_command(script: &Argument, service: &Service) -> Option<Vec<Argument>> {
    let mut words = Vec::new();
    for word in script.text.split_ascii_whitespace() {
        let name = word
            .strip_prefix('$')
            .filter(|it| it.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
        match name {
            Some(name) => {
                let value = service.environment.get(name).into_iter().flat_map(|it| it.words());
                words.extend(value.map(|word| Argument {
                    text: word.to_string(),
                    origin: word.origin(),
                    variable: Some(name.to_owned()),
                    is_braced: false,
                }));
            }
            None if word.contains(|c| "$`'\"\\;&|<>()*?#".contains(c)) => return None,
            None => words.push(Argument {
                text: word.to_owned(),
                variable: None,
                is_braced: false,
                ..script.clone()
            }),
        }
    }
    Some(words)
}
