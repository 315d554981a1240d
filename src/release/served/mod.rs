//! Checks a flat apt or yum repository over HTTP, as a node sees it. It may be anyone's, so nothing
//! here relies on our catalog, and nothing in it is trusted to be small.

mod apt;
mod contents;
mod limits;
mod listed;
mod packages;
mod server;
mod signature;
mod visit;
mod yum;

use crate::base::error::Result;
use crate::base::ui::Ui;
use crate::config::RepositorySpec;
use crate::model::{Distro, Format};
use crate::release::channel::Checkup;
use crate::release::gate::Gate;
use server::Server;
use visit::Visit;

/// Whether the user has named a web address, and not a folder or a bucket.
pub fn is_url(repository: &str) -> bool {
    let scheme = repository.trim().split_once("://").map(|(scheme, _)| scheme.to_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https"))
}

pub fn check_url(
    url: &str,
    distro: &Distro,
    gate: &Gate,
    spec: &RepositorySpec,
    ui: &Ui,
) -> Result<Checkup> {
    let server = Server::new(url, distro, ui)?;
    let checkup = Checkup::at(server.address().to_owned(), distro.id.clone(), distro.format);
    let mut visit = Visit { server: &server, distro, gate, ui, checkup };
    let contents = match distro.format {
        Format::Deb => apt::read(&mut visit)?,
        Format::Rpm => yum::read(&mut visit)?,
    };
    visit.checkup.packages = contents.packages.len();
    packages::check(&mut visit, contents, &spec.distro_supplies)?;
    visit.checkup.excuse(gate);
    Ok(visit.checkup)
}
