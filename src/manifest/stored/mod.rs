//! The settings of a build as files hold them. Renaming a field elsewhere breaks a conversion here, never a file.

mod changelog;
pub mod distro;
mod file;
mod publication;
mod recipe;
pub mod settings;

pub use distro::StoredDistro;
pub use recipe::StoredDefinition;

use crate::base::span::Spanned;

fn bare<T>(spanned: Spanned<T>) -> T {
    spanned.value
}

fn all_bare<T>(list: Vec<Spanned<T>>) -> Vec<T> {
    list.into_iter().map(bare).collect()
}

fn all_into<T: Into<U>, U>(list: Vec<T>) -> Vec<U> {
    list.into_iter().map(Into::into).collect()
}
