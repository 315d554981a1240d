//! The variable `repository`, for a package that subscribes a node.

use minijinja::context;
use minijinja::value::Serde;

use super::templates::Templates;
use crate::config::Publication;
use crate::model::{Address, HeldPackages, PackageManager, Source};

const FOLDER: &str = "/usr/share/kube-repo";

pub fn define(templates: &mut Templates<'_>, source: &Source) {
    let Some((publication, channel)) =
        templates.settings.publication_of(&source.package, source.kubernetes_minor)
    else {
        return;
    };
    let Publication { base_url, origin, label, keys, .. } = publication;
    let address = Address {
        base_url,
        channel: &channel,
        distro: templates.distro,
        origin,
        label: label.as_ref(),
        priority: templates.settings.conventions.priority(),
    };
    let keys_file = format!("{FOLDER}/keys.asc");
    let key_url = Some(format!("file://{keys_file}"));
    let subscription = address.subscription(key_url, &HeldPackages::default());
    let file = subscription.steps.file;
    let mut others = subscription.other_managers.iter();
    let zypper = others.find(|steps| steps.manager == PackageManager::Zypper);
    let repository = context! {
        channel => &*channel,
        base_url => base_url.to_string(),
        file,
        zypper_file => zypper.map(|steps| steps.file),
        shipped_file => format!("{FOLDER}/{}", file.rsplit('/').next().unwrap_or(file)),
        key_file => subscription.key_file,
        text => subscription.text,
        pin => Serde(&subscription.pin),
        keys,
        keys_file,
    };
    templates.define(context! { repository });
}
