//! The rpm format. It sees only the model: never the clock, the environment or file metadata.

pub mod read;
