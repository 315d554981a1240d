//! Other people's file formats, read within bounds and written byte for byte.

pub mod binary;
pub mod bounded;
pub mod compress;
pub mod deb;
pub mod entries;
pub mod find;
pub mod go_value;
pub mod image_archives;
pub mod in_toto;
pub mod listing;
pub mod openpgp;
pub mod package_file;
pub mod private_key;
pub mod rpm;
pub mod toml_tree;
pub mod yaml;
