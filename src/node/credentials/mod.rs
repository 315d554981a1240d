//! kubelet's kubeconfig, keys and certificates. No finding ever quotes what they hold.

mod client;
mod kubeconfig;
mod pem;
mod serving;
mod shape;

pub use client::{Client, ClientSettings};
pub use kubeconfig::decode as decode_kubeconfig;
pub use pem::{Certificate, PemFile};
pub use serving::serving_certificate;
