//! How a containerd reshapes a config before it looks at the settings.

use std::collections::BTreeMap;

use super::config::{CRI, Edition, IMAGES, RUNTIME};
use crate::format::yaml::{Data, Item};
use crate::model::Series;

type Table = BTreeMap<String, Item>;

/// What stays in the plugin that once held all of CRI.
pub const SERVER_KEYS: [&str; 6] = [
    "disable_tcp_service",
    "enable_tls_streaming",
    "stream_idle_timeout",
    "stream_server_address",
    "stream_server_port",
    "x509_key_pair_streaming",
];
const IMAGE_KEYS: [&str; 6] = [
    "image_decryption",
    "image_pull_progress_timeout",
    "image_pull_with_sync_fs",
    "max_concurrent_downloads",
    "registry",
    "stats_collect_period",
];
/// Those that were under `containerd`.
const SNAPSHOT_KEYS: [&str; 3] =
    ["disable_snapshot_annotations", "discard_unpacked_layers", "snapshotter"];

/// Where one of these tables is missing, containerd 1 looks for its keys in the plugin's own table.
const EMBEDDED_TABLES: [&str; 4] =
    ["cni", "containerd", "image_decryption", "x509_key_pair_streaming"];

/// `cri` is what the file calls that plugin.
pub fn fill_embedded_tables(file: &mut Item, cri: &str) {
    let plugins = entries(file).and_then(|file| file.get_mut("plugins")).and_then(entries);
    let Some(table) = plugins.and_then(|plugins| plugins.get_mut(cri)) else {
        return;
    };
    let copy = table.clone();
    if let Some(table) = entries(table) {
        for name in EMBEDDED_TABLES {
            if !table.keys().any(|key| key.eq_ignore_ascii_case(name)) {
                table.insert(name.into(), copy.clone());
            }
        }
    }
}

/// Version 1 calls a plugin by the last part of its name.
pub fn lengthen_names(file: &mut Item) {
    let Some(file) = entries(file) else {
        return;
    };
    if let Some(plugins) = file.get_mut("plugins").and_then(entries) {
        let tables = std::mem::take(plugins).into_iter();
        *plugins = tables.map(|(name, table)| (full_name(&name), table)).collect();
    }
    for list in ["disabled_plugins", "required_plugins"] {
        if let Some(Item { data: Data::List(names), .. }) = file.get_mut(list) {
            for name in names {
                name.data = Data::Text(full_name(name.text().unwrap_or_default()));
            }
        }
    }
}

fn full_name(name: &str) -> String {
    let kind = match name {
        _ if name.contains('.') => return name.to_owned(),
        "aufs" | "btrfs" | "devmapper" | "native" | "overlayfs" | "zfs" => "snapshotter.v1",
        "opt" | "restart" | "tracing" => "internal.v1",
        "scheduler" => "gc.v1",
        "bolt" => "metadata.v1",
        "task" => "runtime.v2",
        _ if name.ends_with("-service") => "service.v1",
        _ => "grpc.v1",
    };
    format!("io.containerd.{kind}.{name}")
}

/// Version 3 shares CRI's settings out among three plugins.
pub fn split_cri(file: &mut Item, edition: Edition) {
    let plugins = entries(file).and_then(|file| file.get_mut("plugins")).and_then(entries);
    let Some(plugins) = plugins else {
        return;
    };
    let Some(Item { data: Data::Map(cri), origin }) = plugins.get_mut(CRI) else {
        return;
    };
    let origin = origin.clone();
    let mut runtime: Table = cri.extract_if(.., |key, _| !SERVER_KEYS.contains(&&**key)).collect();
    let images = take_images(&mut runtime);
    if runtime.get_mut("cni").is_some_and(|cni| entries(cni).is_none()) {
        runtime.remove("cni");
    }
    let cni = runtime.get_mut("cni").and_then(entries);
    if let Some(cni) = cni.filter(|_| edition.series >= Series(2, 1))
        && let Some(folder) = cni.remove("bin_dir")
    {
        let list = Item { origin: folder.origin.clone(), data: Data::List(vec![folder]) };
        cni.insert("bin_dirs".into(), list);
    }

    // The old values win among the images' settings, and the new ones among the runtime's.
    let mut table_of = |id: &str| plugins.remove(id).unwrap_or(Item::empty_map(origin.clone()));
    let mut new_images = table_of(IMAGES);
    let mut new_runtime = table_of(RUNTIME);
    if let Some(table) = entries(&mut new_images) {
        table.extend(images);
    }
    if let Some(table) = entries(&mut new_runtime) {
        fill_in(table, runtime, true);
    }
    plugins.insert(IMAGES.into(), new_images);
    plugins.insert(RUNTIME.into(), new_runtime);
}

fn take_images(cri: &mut Table) -> Table {
    let mut images: Table = cri.extract_if(.., |key, _| IMAGE_KEYS.contains(&&**key)).collect();
    if let Some(image) = cri.remove("sandbox_image") {
        let origin = image.origin.clone();
        let pinned = Data::Map([("sandbox".to_owned(), image)].into());
        images.insert("pinned_images".into(), Item { data: pinned, origin });
    }
    if let Some(inner) = cri.get_mut("containerd").and_then(entries) {
        let moved: Table = inner.extract_if(.., |key, _| SNAPSHOT_KEYS.contains(&&**key)).collect();
        // containerd loses these unless the table also has runtimes.
        if inner.contains_key("runtimes") {
            images.extend(moved);
        }
    }
    images
}

/// Adds what `table` lacks. With `goes_deeper`, it does so in the tables directly inside it too.
fn fill_in(table: &mut Table, more: Table, goes_deeper: bool) {
    for (key, item) in more {
        let Some(present) = table.get_mut(&key) else {
            table.insert(key, item);
            continue;
        };
        if let (Some(inner), Data::Map(more), true) = (entries(present), item.data, goes_deeper) {
            fill_in(inner, more, false);
        }
    }
}

fn entries(item: &mut Item) -> Option<&mut Table> {
    match &mut item.data {
        Data::Map(entries) => Some(entries),
        _ => None,
    }
}
