//! What a node must be told in order to install from a repository.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Channel, Commands, Distro, Format, HeldPackages, PackageManager, is_word};
use crate::base::error::{Error, Result};
use crate::base::spelling::{checked_string, require, spelled_as_string};

const KEYRING: &str = "/etc/apt/keyrings/kubernetes.asc";

/// Where a repository is served, with no trailing slash.
#[derive(Clone, Debug, PartialEq)]
pub struct BaseUrl(String);

checked_string!(
    /// A repository's origin, label or codename. In an apt pin, other marks would be patterns or separators.
    Brand,
    "an origin, a label or a codename",
    |text| require(is_word(text, " ._-"), "use ASCII letters, digits, spaces, `.`, `_` and `-`")
);

impl Default for Brand {
    fn default() -> Self {
        Self("kubesmith".to_owned())
    }
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Subscription {
    pub text: String,
    pub key_url: Option<String>,
    /// Where the node must keep the key, if its package manager does not fetch it.
    pub key_file: Option<&'static str>,
    /// What keeps another repository's package from winning by its epoch, where `text` cannot.
    pub pin: Option<PinFile>,
    /// For the distro's own package manager.
    #[serde(flatten)]
    pub steps: Steps,
    /// For the others, where one repository serves every distro of its format.
    pub other_managers: Vec<Steps>,
}

/// The part of a subscription that depends on the node's package manager.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Steps {
    pub manager: PackageManager,
    /// Where the subscription's text belongs on the node.
    pub file: &'static str,
    /// What gives the node the key, if its package manager does not fetch it.
    pub key_command: Option<String>,
    pub hold: String,
    /// With VERSION-REVISION to fill in.
    pub rollback: String,
}

#[derive(Serialize)]
pub struct PinFile {
    pub file: &'static str,
    pub text: String,
}

/// An rpm repository's rank among a node's others. The lower number wins, and the usual one is 99.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Priority(u8);

impl Priority {
    /// Amazon Linux gives its own repositories 10, and has an old cri-tools there.
    pub const CURRENT: Self = Self(5);
    /// That of a catalog or a manifest that names none.
    pub const UNRECORDED: Self = Self(40);
}

/// One repository, as a node sees it.
pub struct Address<'a> {
    pub base_url: &'a BaseUrl,
    pub channel: &'a Channel,
    pub distro: &'a Distro,
    pub origin: &'a Brand,
    pub label: Option<&'a Brand>,
    pub priority: Priority,
}

/// Where upstream's repositories keep their public key.
pub fn key_file(format: Format) -> &'static str {
    match format {
        Format::Deb => "Release.key",
        Format::Rpm => "repodata/repomd.xml.key",
    }
}

impl PackageManager {
    pub fn subscription_file(self) -> &'static str {
        match self {
            Self::Apt => "/etc/apt/sources.list.d/kubernetes.sources",
            Self::Zypper => "/etc/zypp/repos.d/kubernetes.repo",
            Self::Dnf | Self::Yum | Self::Tdnf => "/etc/yum.repos.d/kubernetes.repo",
        }
    }
}

impl Address<'_> {
    fn url(&self) -> String {
        format!("{}/{}/", self.base_url, self.channel.folder(&self.distro.id, self.distro.format))
    }

    pub fn key_url(&self) -> String {
        self.url() + key_file(self.distro.format)
    }

    /// With no key, the node checks nothing.
    pub fn subscription(&self, key_url: Option<String>, held: &HeldPackages) -> Subscription {
        let steps = |manager| self.steps(manager, key_url.as_deref(), held);
        let own_manager = self.distro.package_manager;
        let others = self.distro.managers().into_iter().filter(|manager| *manager != own_manager);
        let mut subscription = Subscription {
            text: String::new(),
            key_url: key_url.clone(),
            key_file: None,
            pin: None,
            steps: steps(own_manager),
            other_managers: others.map(steps).collect(),
        };
        match self.distro.format {
            Format::Deb => {
                subscription.text = self.sources(key_url.is_some());
                subscription.key_file = key_url.map(|_| KEYRING);
                subscription.pin = Some(self.pin());
            }
            Format::Rpm => subscription.text = self.repo_file(key_url.as_deref()),
        }
        subscription
    }

    fn steps(&self, manager: PackageManager, key_url: Option<&str>, held: &HeldPackages) -> Steps {
        let key_command = key_url.and_then(|url| match manager {
            PackageManager::Apt => Some(format!("curl -fsSL --create-dirs -o {KEYRING} {url}")),
            // It checks an index against gpg's own keyring.
            PackageManager::Tdnf => Some(format!("curl -fsSL {url} | gpg --import")),
            PackageManager::Dnf | PackageManager::Yum | PackageManager::Zypper => None,
        });
        let version = match &self.distro.dist_tag {
            tag if tag.is_any() => "VERSION-REVISION".to_owned(),
            tag => format!("VERSION-REVISION.{tag}"),
        };
        let names = Vec::from_iter(held.kubernetes.iter().chain(&held.others).map(String::as_str));
        let versions = Vec::from_iter(held.kubernetes.iter().map(|name| (&**name, &*version)));
        Steps {
            manager,
            file: manager.subscription_file(),
            key_command,
            hold: Commands::of(manager).hold(&names),
            rollback: Commands::of(manager).rollback_to(&versions),
        }
    }

    fn sources(&self, is_signed: bool) -> String {
        let trust =
            if is_signed { format!("Signed-By: {KEYRING}") } else { "Trusted: yes".to_owned() };
        format!("Types: deb\nURIs: {}\nSuites: /\n{trust}\n", self.url())
    }

    fn pin(&self) -> PinFile {
        PinFile {
            file: "/etc/apt/preferences.d/kubernetes.pref",
            text: format!("Package: *\nPin: release o={}\nPin-Priority: 600\n", self.origin),
        }
    }

    fn repo_file(&self, key_url: Option<&str>) -> String {
        let name = self.label.map_or("Kubernetes", |label| label);
        let check = u8::from(key_url.is_some());
        let mut text = format!(
            "[kubernetes]\nname={name}\nbaseurl={}\nenabled=1\ngpgcheck={check}\nrepo_gpgcheck={check}\n",
            self.url()
        );
        if let Some(url) = key_url {
            text += &format!("gpgkey={url}\n");
        }
        text += &format!("priority={}\n", self.priority.0);
        if self.distro.managers().contains(&PackageManager::Zypper) {
            // Left to itself, zypper checks no package that a signed index lists, and never refreshes.
            text += &format!("pkg_gpgcheck={check}\nautorefresh=1\n");
        }
        text
    }
}

impl FromStr for BaseUrl {
    type Err = Error;

    /// No error quotes the URL, as it may hold a password.
    fn from_str(given: &str) -> Result<Self> {
        let refuse = |reason| Err(Error::input(format!("the base URL {reason}")));
        let Some((scheme, rest)) = given.trim().split_once("://") else {
            return refuse("must be a whole URL, such as https://packages.example.org/kubernetes");
        };
        let is_scheme = |c: char| c.is_ascii_alphanumeric() || c == '+';
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-~+:%@=[]".contains(c);
        let (scheme, rest) = (scheme.to_lowercase(), rest.trim_end_matches('/'));
        if rest.split('/').next().is_some_and(|host| host.contains('@')) {
            refuse("must not hold a user or password; give those to each node's package manager")
        } else if scheme.is_empty()
            || rest.is_empty()
            || !scheme.chars().all(is_scheme)
            || !rest.chars().all(is_plain)
        {
            refuse(
                "must be a scheme, a host and a path alone, with other characters percent-encoded",
            )
        } else {
            Ok(Self(format!("{scheme}://{rest}")))
        }
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

spelled_as_string!(BaseUrl, "a URL");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_tidied_and_cannot_add_a_line_or_leak_a_password() {
        let url = BaseUrl::from_str(" HTTPS://example.org:8443/k8s// ").ok().unwrap();
        assert_eq!(url.0, "https://example.org:8443/k8s");
        assert!(BaseUrl::from_str("file:///srv/repo").is_ok());
        for bad in [
            "example.org",
            "https://",
            "https://a/b\ngpgcheck=0",
            "https://a/b c",
            "https://a/?hunter2",
            "https://me:hunter2@a/",
        ] {
            let error = BaseUrl::from_str(bad).err().unwrap();
            assert!(!error.to_string().contains("hunter2"), "{error}");
        }
    }
}
