//! A kubeconfig, loaded and validated as client-go does it.

use url::Url;

use super::pem::{Certificate, PemFile, base64};
use super::shape;
use crate::base::text;
use crate::format::yaml::{self, Data, Item, Unparsed};
use crate::model::Origin;
use crate::node::systemd::Tree;
use crate::node::{Finding, Ground};

const LARGEST: u64 = 1 << 20;
const EXEC_VERSIONS: [&str; 2] =
    ["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"];

/// The current context of one that client-go loads. With a server that is not https, it is all empty.
#[derive(Default)]
pub struct Kubeconfig {
    pub authority: Option<PemFile>,
    pub certificate: Option<PemFile>,
    pub key: Option<PemFile>,
    /// What stops client-go when it sets up TLS.
    pub bad_trust: Option<Finding>,
    /// What stops it when it sets up a token or a plugin.
    pub bad_login: Option<Finding>,
}

impl Kubeconfig {
    pub fn load(tree: &Tree, path: &str) -> Result<Self, Finding> {
        let root = decode(tree, path)?;
        let context = named(&root, "context", text_of(&root, "current-context"));
        let part = |kind: &str| {
            let item = context.and_then(|context| named(&root, kind, text_of(context, kind)));
            let item = item.cloned().unwrap_or_else(|| Item::empty_map(Origin::whole(path)));
            Part { tree, path, item }
        };
        let (cluster, user) = (part("cluster"), part("user"));
        let is_https = cluster.server_is_https()?;
        cluster.check_proxy()?;
        let authority = cluster.pem("certificate-authority")?;
        let certificate = user.pem("client-certificate")?;
        let key = if certificate.is_some() { Some(user.client_key()?) } else { None };
        user.check_methods()?;
        user.check_exec()?;
        if !is_https {
            return Ok(Self::default());
        }
        let bad_login = user.bad_login()?;
        let bad_trust = authority.as_ref().and_then(|authority| cluster.bad_trust(authority));
        Ok(Self { authority, certificate, key, bad_trust, bad_login })
    }

    /// The client's certificate, where it has one.
    pub fn pair(&self) -> Result<Option<Certificate>, Finding> {
        let pair = self.certificate.as_ref().zip(self.key.as_ref());
        pair.map(|(certificate, key)| certificate.paired_with(key)).transpose()
    }

    /// Whether the certificate and the key are both files, which client-go reads only when it connects.
    pub fn has_pair_of_files(&self) -> bool {
        [&self.certificate, &self.key]
            .iter()
            .all(|it| it.as_ref().is_some_and(|it| !it.is_embedded()))
    }
}

/// The file's fields, if they are YAML of the right types.
pub fn decode(tree: &Tree, path: &str) -> Result<Item, Finding> {
    let whole = Origin::whole(path);
    let refusal = |origin: &Origin, reason: &str| {
        Ground::BadConfig.at(origin, format!("kubelet cannot load {path}: {reason}"))
    };
    let bytes = tree.bytes(path, LARGEST);
    let bytes =
        bytes.ok_or_else(|| Ground::MissingFile.at(&whole, format!("{path} does not exist")))?;
    let text = text::decode(&bytes).map_err(|error| refusal(&whole, &error.message))?;
    let root = match yaml::parse(path, &text) {
        Ok(parsed) => parsed.root,
        Err(Unparsed::Malformed(origin, reason)) => return Err(refusal(&origin, &reason)),
        Err(Unparsed::Doubtful(origin, reason)) => {
            let what = format!("{path}, which only a lenient parser takes: {reason}");
            return Err(Ground::Unchecked.at(&origin, what));
        }
        Err(Unparsed::PastLimit(limit)) => {
            let message = format!("{path} is past the limit of {limit}");
            tree.refuse(&message);
            return Err(Ground::Unchecked.at(&whole, message));
        }
    };
    shape::check(&root).map_err(|misfit| refusal(&misfit.origin, &misfit.reason))?;
    for (key, wanted) in [("apiVersion", "v1"), ("kind", "Config")] {
        for (_, given) in root.entries().filter(|(name, _)| name.eq_ignore_ascii_case(key)) {
            if !matches!(given.data, Data::Null)
                && !matches!(given.text(), Some(it) if it.is_empty() || it == wanted)
            {
                return Err(refusal(&given.origin, &format!("its {key} is not {wanted}")));
            }
        }
    }
    Ok(root)
}

fn text_of<'a>(item: &'a Item, key: &str) -> &'a str {
    item.get(key).and_then(Item::text).unwrap_or_default()
}

/// The `kind` with this name, from the list of all of them.
fn named<'a>(root: &'a Item, kind: &str, name: &str) -> Option<&'a Item> {
    let all = root.get(&format!("{kind}s"))?.items();
    all.iter().find(|entry| text_of(entry, "name") == name)?.get(kind)
}

/// The cluster or the user of the current context.
struct Part<'a> {
    tree: &'a Tree<'a>,
    path: &'a str,
    item: Item,
}

impl Part<'_> {
    /// Whether a field holds more than Go's zero value.
    fn has(&self, key: &str) -> bool {
        self.item.get(key).is_some_and(|value| match &value.data {
            Data::Null => false,
            Data::Bool(switch) => *switch,
            Data::Text(text) => !text.is_empty(),
            Data::List(items) => !items.is_empty(),
            _ => true,
        })
    }

    fn origin(&self, key: &str) -> &Origin {
        &self.item.get(key).unwrap_or(&self.item).origin
    }

    fn refusal(&self, key: &str, reason: impl std::fmt::Display) -> Finding {
        Ground::BadConfig
            .at(self.origin(key), format!("kubelet cannot load {}: {reason}", self.path))
    }

    fn untold(&self, key: &str) -> Finding {
        Ground::Unchecked.at(self.origin(key), format!("the {key} of {}", self.path))
    }

    fn server_is_https(&self) -> Result<bool, Finding> {
        let server = text_of(&self.item, "server");
        if server.is_empty() {
            return Err(self.refusal("server", "its current context names no server"));
        }
        // client-go takes a bare host and port for http.
        let (scheme, rest) = server.split_once("://").unwrap_or(("http", server));
        let host = rest.split('/').next().unwrap_or_default();
        let port =
            host.rsplit(']').next().and_then(|end| end.rsplit_once(':')).unwrap_or_default().1;
        let is_damaged =
            host.contains([' ', '{', '}']) || port.contains(|c: char| !c.is_ascii_digit());
        if is_damaged && !host.contains(['@', '?', '#']) {
            return Err(self.refusal("server", "its server is not a URL"));
        }
        let is_plain = rest.chars().all(|c| c.is_ascii_alphanumeric() || "-._:/[]".contains(c));
        let is_url = Url::parse(&format!("{scheme}://{host}")).is_ok();
        match scheme {
            "https" if is_plain && is_url => Ok(true),
            "http" if is_plain && is_url && (server != rest || rest == host) => Ok(false),
            _ => Err(self.untold("server")),
        }
    }

    fn check_proxy(&self) -> Result<(), Finding> {
        let proxy = text_of(&self.item, "proxy-url");
        let scheme = proxy.split(':').next().unwrap_or_default().to_lowercase();
        match scheme.as_str() {
            _ if proxy.is_empty() => Ok(()),
            "http" | "https" | "socks5" if Url::parse(proxy).is_ok() => Ok(()),
            "http" | "https" | "socks5" => Err(self.untold("proxy-url")),
            _ => Err(self.refusal("proxy-url", "its proxy-url is not http, https or socks5")),
        }
    }

    /// What `key` names, or what `key-data` holds.
    fn pem(&self, key: &str) -> Result<Option<PemFile>, Finding> {
        let data_key = format!("{key}-data");
        let bytes = base64(text_of(&self.item, &data_key)).unwrap_or_default();
        match (self.has(key), !bytes.is_empty()) {
            (true, true) => {
                Err(self.refusal(key, format_args!("it has both {key} and {data_key}")))
            }
            (true, false) => self.file(key).map(Some),
            (false, true) => Ok(Some(PemFile {
                origin: self.origin(&data_key).clone(),
                name: format!("the {data_key} of {}", self.path),
                bytes,
            })),
            (false, false) => Ok(None),
        }
    }

    fn file(&self, key: &str) -> Result<PemFile, Finding> {
        let name = text_of(&self.item, key);
        let folder = self.path.rsplit_once('/').unwrap_or_default().0;
        let path = if name.starts_with('/') { name.to_owned() } else { format!("{folder}/{name}") };
        PemFile::read(self.tree, &path).ok_or_else(|| {
            // The name may be a key that was pasted into the wrong field.
            let message = format!("the {key} that {} names does not exist", self.path);
            Ground::MissingFile.at(self.origin(key), message)
        })
    }

    fn client_key(&self) -> Result<PemFile, Finding> {
        let key = self.pem("client-key")?;
        key.ok_or_else(|| self.refusal("client-key", "its client certificate has no key"))
    }

    fn check_methods(&self) -> Result<(), Finding> {
        if self.has("token") && (self.has("username") || self.has("password")) {
            return Err(self.refusal("token", "its user has both a token and a password"));
        }
        let has_extra =
            self.item.get("as-user-extra").is_some_and(|it| it.entries().next().is_some());
        if (self.has("as-uid") || self.has("as-groups") || has_extra) && !self.has("as") {
            return Err(self.refusal("as", "its user acts as a group, but as no user"));
        }
        Ok(())
    }

    fn check_exec(&self) -> Result<(), Finding> {
        let Some(exec) = self.item.get("exec").filter(|_| self.has("exec")) else {
            return Ok(());
        };
        let variables = exec.get("env").map_or(&[][..], Item::items);
        let version = text_of(exec, "apiVersion");
        let has_default_mode =
            version.ends_with("k8s.io/v1beta1") || version.ends_with("k8s.io/v1alpha1");
        let has_mode = match text_of(exec, "interactiveMode") {
            "" => has_default_mode,
            mode => matches!(mode, "Never" | "IfAvailable" | "Always"),
        };
        let reason = if self.has("auth-provider") {
            "its user has both exec and auth-provider"
        } else if text_of(exec, "command").is_empty() || version.is_empty() {
            "its exec plugin needs a command and an apiVersion"
        } else if variables.iter().any(|variable| text_of(variable, "name").is_empty()) {
            "a variable of its exec plugin has no name"
        } else if !has_mode {
            "its exec plugin needs an interactiveMode of Never, IfAvailable or Always"
        } else {
            return Ok(());
        };
        Err(self.refusal("exec", reason))
    }

    fn bad_login(&self) -> Result<Option<Finding>, Finding> {
        if self.has("tokenFile") && !self.has("token") {
            let token = self.file("tokenFile")?;
            if token.bytes.is_empty() {
                return Ok(Some(token.lacks("token")));
            }
        }
        if self.has("tokenFile") && self.has("username") {
            return Ok(Some(self.refusal("tokenFile", "its user has both a token and a password")));
        }
        if self.has("auth-provider") {
            return Ok(Some(self.untold("auth-provider")));
        }
        let exec = self.item.get("exec").filter(|_| self.has("exec"));
        let is_unknown =
            exec.is_some_and(|exec| !EXEC_VERSIONS.contains(&text_of(exec, "apiVersion")));
        let reason = format!("the apiVersion of its exec plugin is not {}", EXEC_VERSIONS[0]);
        Ok(is_unknown.then(|| self.refusal("exec", reason)))
    }

    fn bad_trust(&self, authority: &PemFile) -> Option<Finding> {
        const INSECURE: &str = "insecure-skip-tls-verify";
        if self.has(INSECURE) {
            return Some(
                self.refusal(INSECURE, format_args!("{INSECURE} does not go with an authority")),
            );
        }
        let has_one = authority.certificates().iter().any(Option::is_some);
        (!has_one && !authority.bytes.is_empty()).then(|| authority.lacks("certificate"))
    }
}
