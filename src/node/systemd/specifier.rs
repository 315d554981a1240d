//! Expands `%n`, `%H` and the other specifiers of a system service.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::traced::Traced;
use super::{EnvFile, Tree};

/// Those whose value depends on the machine. Where its files do not tell, one stays as written.
const OF_THE_MACHINE: &[u8] = b"aAbBcHlmMoqrRsvwW";

pub struct Specifiers<'a> {
    tree: &'a Tree<'a>,
    unit: &'a str,
    unit_path: &'a str,
    machine: OnceCell<BTreeMap<u8, String>>,
}

impl<'a> Specifiers<'a> {
    pub fn new(tree: &'a Tree<'a>, unit: &'a str, unit_path: &'a str) -> Self {
        Self { tree, unit, unit_path, machine: OnceCell::new() }
    }

    pub fn expand(&self, text: &Traced) -> Result<Traced, String> {
        let mut expanded = text.slice(0..0);
        if !self.tree.spend(0) {
            return Err("there is too much to expand".into());
        }
        let mut bytes = text.bytes().iter().copied().enumerate().peekable();
        while let Some((at, byte)) = bytes.next() {
            let is_specifier = |&(_, next): &(usize, u8)| {
                byte == b'%' && (next == b'%' || next.is_ascii_alphanumeric())
            };
            let Some((_, letter)) = bytes.next_if(is_specifier) else {
                expanded.push(&[byte], text, at);
                continue;
            };
            let value = self.value(letter).ok_or_else(|| {
                format!("%{} is no specifier; write %% for a percent sign", char::from(letter))
            })?;
            if self.tree.spend(value.len()) {
                expanded.push(value.as_bytes(), text, at);
            }
        }
        Ok(expanded)
    }

    /// For the directives that take one absolute path, and no quotes around it.
    pub fn path(&self, text: &Traced) -> Result<String, String> {
        let path = self.expand(text)?.to_string();
        if !path.starts_with('/') || path.split('/').any(|step| step == "..") {
            return Err(format!("`{path}` is not a plain absolute path"));
        }
        let steps = path.split('/').filter(|step| !matches!(*step, "" | "."));
        Ok(format!("/{}", steps.collect::<Vec<_>>().join("/")))
    }

    fn value(&self, letter: u8) -> Option<String> {
        let name = self.unit.trim_end_matches(".service");
        let (prefix, instance) = name.split_once('@').unwrap_or((name, ""));
        let unescaped = |text: &str| text.replace('-', "/");
        let fixed = match letter {
            b'%' => "%",
            b'n' => self.unit,
            b'N' => name,
            b'p' => prefix,
            b'i' => instance,
            b'j' | b'J' => prefix.rsplit('-').next()?,
            b'P' => &unescaped(prefix),
            b'I' => &unescaped(instance),
            b'f' => &format!("/{}", unescaped(prefix)),
            b'd' => &format!("/run/credentials/{}", self.unit),
            b'y' => self.unit_path,
            b'Y' => self.unit_path.rsplit_once('/').unwrap_or_default().0,
            b'C' => "/var/cache",
            b'D' => "/usr/share",
            b'E' => "/etc",
            b'L' => "/var/log",
            b'S' => "/var/lib",
            b't' => "/run",
            b'T' => "/tmp",
            b'V' => "/var/tmp",
            b'h' => "/root",
            b'u' | b'g' => "root",
            b'U' | b'G' => "0",
            _ if OF_THE_MACHINE.contains(&letter) => {
                let known = self.machine.get_or_init(|| of_the_machine(self.tree)).get(&letter);
                return Some(known.cloned().unwrap_or(format!("%{}", char::from(letter))));
            }
            _ => return None,
        };
        Some(fixed.to_owned())
    }
}

fn of_the_machine(tree: &Tree) -> BTreeMap<u8, String> {
    let line = |path: &str| {
        let text = tree.read(path)?.to_string();
        let mut lines = text.lines().map(str::trim);
        lines.find(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned)
    };
    let host = line("/proc/sys/kernel/hostname").or_else(|| line("/etc/hostname"));
    let short_host = host.as_ref().and_then(|name| name.split('.').next());
    let release = ["/etc/os-release", "/usr/lib/os-release"]
        .into_iter()
        .find_map(|path| EnvFile::read(tree, path));
    let field = |name: &str| {
        let variable = release.as_ref()?.variables.iter().rfind(|variable| variable.name == name);
        Some(variable.map(|it| it.value.to_string()).unwrap_or_default())
    };
    let values = [
        (b'l', short_host.map(str::to_owned)),
        (b'H', host),
        (b'm', line("/etc/machine-id")),
        (b'v', line("/proc/sys/kernel/osrelease")),
        (b'o', field("ID")),
        (b'w', field("VERSION_ID")),
        (b'W', field("VARIANT_ID")),
        (b'B', field("BUILD_ID")),
        (b'M', field("IMAGE_ID")),
        (b'A', field("IMAGE_VERSION")),
    ];
    values.into_iter().filter_map(|(letter, value)| Some((letter, value?))).collect()
}
