mod broken;
mod distros;
mod docker;
mod hosts;
mod migration;
mod settings;
