//! What happens to packages once they are built.

pub mod bundle;
pub mod channel;
pub mod gate;
mod index;
pub mod records;
pub mod repo;
pub mod reproduce;
pub mod served;
pub mod sign;
mod solve;
pub mod store;
