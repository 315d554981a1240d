//! An rpm's signatures, which sit in a header of their own in front of all that they sign.

use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom, Write};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fs_err::File;
use pgp::composed::DetachedSignature;
use pgp::packet::Signature;
use pgp::ser::Serialize;
use rpm::IndexSignatureTag::{self as Tag, *};
use rpm::{Header, HeaderEntry, IndexData, Lead, PackageMetadata};

use super::{MOST_SIGNATURES, Signer, parse_signature};
use crate::base::digest::Sha256Writer;
use crate::base::error::{Error, Result};
use crate::format::bounded::Depth;
use crate::format::openpgp::Key;
use crate::format::package_file;
use crate::format::rpm::LEAD_TYPE;
use crate::model::ReadPackage;

/// All that we or `rpmsign` add, and the region's own entry, which is written afresh.
const NOT_CONTENT: [Tag; 7] = [
    HEADER_SIGNATURES,
    RPMSIGTAG_RSA,
    RPMSIGTAG_PGP,
    RPMSIGTAG_DSA,
    RPMSIGTAG_GPG,
    RPMSIGTAG_OPENPGP,
    RPMSIGTAG_RESERVEDSPACE,
];

pub struct Rpm {
    file: BufReader<File>,
    pub metadata: PackageMetadata,
    /// Where the header starts in the file, whatever has since been done to `metadata`.
    header_start: u64,
    header_length: u64,
    built: u32,
    is_source: bool,
}

impl Rpm {
    pub fn open(path: &Path) -> Result<Self> {
        // Our reader goes first, as the crate's parser trusts every length that it is given.
        let ReadPackage { timestamp: built, extras, .. } =
            package_file::open_any(path, Depth::Metadata)?;
        let mut file = BufReader::with_capacity(1 << 17, File::open(path)?);
        let metadata = PackageMetadata::parse(&mut file).map_err(unreadable)?;
        let offsets = metadata.get_package_segment_offsets();
        Ok(Self {
            file,
            metadata,
            header_start: offsets.header,
            header_length: offsets.payload - offsets.header,
            built,
            is_source: extras.is_source,
        })
    }

    pub fn is_signed_by(&mut self, signer: &Signer) -> Result<bool> {
        self.has_signatures(signer.key(), &|signature, data| signer.is_current(signature, data))
    }

    /// Whether both of the signatures that `key` would make are there, and `is_good`.
    pub fn has_signatures(
        &mut self,
        key: &Key,
        is_good: &dyn Fn(&Signature, &mut dyn Read) -> bool,
    ) -> Result<bool> {
        let stored = tags(key).map(|tag| {
            let bytes = self.metadata.signature.get_entry_data_as_binary(tag);
            bytes.ok().and_then(parse_signature)
        });
        let [Some(of_header), Some(of_all)] = stored else {
            return Ok(false);
        };
        Ok(is_good(&of_header, &mut self.header()?) && is_good(&of_all, self.signed_part()?))
    }

    /// Those of the header alone, whoever made them. rpm 6 keeps a list of them in a tag of its own.
    pub fn header_signatures(&self) -> Vec<Signature> {
        let tags = &self.metadata.signature;
        let single = [RPMSIGTAG_RSA, RPMSIGTAG_DSA].into_iter();
        let single =
            single.filter_map(|tag| parse_signature(tags.get_entry_data_as_binary(tag).ok()?));
        let listed = tags.get_entry_data_as_string_array(RPMSIGTAG_OPENPGP).unwrap_or_default();
        let listed =
            listed.iter().filter_map(|it| parse_signature(&BASE64_STANDARD.decode(it).ok()?));
        single.chain(listed).take(MOST_SIGNATURES).collect()
    }

    /// Writes the rpm with `signer`'s signatures in place of any others. Returns its digest and size.
    pub fn write_signed(mut self, signer: &Signer, out: impl Write) -> Result<(String, u64)> {
        let time = self.built;
        // Before 4.14, rpm knows no payload digest, so the header's signature alone would not cover the payload.
        let signatures =
            [signer.sign(&mut self.header()?, time)?, signer.sign(self.signed_part()?, time)?];
        let entries = tags(signer.key()).into_iter().zip(signatures).map(|(tag, signature)| {
            let bytes = DetachedSignature::new(signature).to_bytes();
            Ok(HeaderEntry::new(tag as u32, IndexData::Bin(bytes.map_err(Error::machine)?)))
        });
        self.write(entries.collect::<Result<_>>()?, out)
    }

    /// Writes the rpm as it was built. Returns its digest and size.
    pub fn write_unsigned(mut self, out: impl Write) -> Result<(String, u64)> {
        // `rpmsign` also fills in the lead's architecture, which nothing reads.
        self.metadata.lead = Lead::new(&self.metadata.lead.name());
        self.write(Vec::new(), out)
    }

    fn write(mut self, signatures: Vec<HeaderEntry>, out: impl Write) -> Result<(String, u64)> {
        let entries = self.metadata.signature.get_all_entries().map_err(unreadable)?;
        let kept = entries
            .into_iter()
            .filter(|&(tag, _)| !NOT_CONTENT.iter().any(|&it| it as u32 == tag))
            .map(|(tag, data)| HeaderEntry::new(tag, data));
        self.metadata.signature = Header::from_entries(kept.chain(signatures), HEADER_SIGNATURES);
        let mut front = Vec::new();
        self.metadata.write(&mut front).map_err(Error::machine)?;
        front[LEAD_TYPE] = self.is_source.into();
        front.truncate(self.metadata.get_package_segment_offsets().header as usize);

        let mut out = Sha256Writer::new(out);
        out.write_all(&front)?;
        io::copy(self.signed_part()?, &mut out)?;
        Ok(out.finish())
    }

    /// The header and the payload.
    fn signed_part(&mut self) -> io::Result<&mut BufReader<File>> {
        self.file.seek(SeekFrom::Start(self.header_start))?;
        Ok(&mut self.file)
    }

    pub fn header(&mut self) -> io::Result<Cursor<Vec<u8>>> {
        let (length, mut bytes) = (self.header_length, Vec::new());
        self.signed_part()?.take(length).read_to_end(&mut bytes)?;
        Ok(Cursor::new(bytes))
    }
}

/// For the header's signature, and for that of the header and payload. rpm files Ed25519 under DSA.
fn tags(key: &Key) -> [Tag; 2] {
    if key.is_rsa() { [RPMSIGTAG_RSA, RPMSIGTAG_PGP] } else { [RPMSIGTAG_DSA, RPMSIGTAG_GPG] }
}

pub fn unreadable(error: rpm::Error) -> Error {
    Error::input(error).context("cannot read the rpm's header")
}
