//! The limit: our default compression with the same library, and no packaging or hashing at all.

use std::io::{self, Read};

use liblzma::stream::{Check, Filters, LzmaOptions, Stream};
use rayon::prelude::*;

pub fn compress(from: &str, to: &str) -> super::Result<()> {
    let block = |plain: &[u8]| -> io::Result<Vec<u8>> {
        let stream = Stream::new_stream_encoder(
            Filters::new().x86().lzma2(&LzmaOptions::new_preset(1)?),
            Check::Crc32,
        )?;
        let mut packed = Vec::new();
        liblzma::bufread::XzEncoder::new_stream(plain, stream).read_to_end(&mut packed)?;
        Ok(packed)
    };
    let plain = std::fs::read(from)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    let blocks =
        pool.install(|| plain.par_chunks(8 << 20).map(block).collect::<io::Result<Vec<_>>>())?;
    Ok(std::fs::write(to, blocks.concat())?)
}
