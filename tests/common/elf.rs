//! Small ELF files for any architecture, stamped as Go's linker stamps real ones.

pub const BUILD_DATE: &str = "2025-12-11T01:18:28Z";

#[derive(Clone)]
pub struct Elf {
    pub arch: &'static str,
    /// Such as `v1.34.3`.
    pub version: Option<String>,
    /// Such as `2.34`.
    pub glibc: Option<&'static str>,
    /// Lines as `go version -m` prints them, without the leading tab.
    pub go_build_info: String,
    /// The exact size of the file, made up with bytes that compress about as well as code.
    pub size: Option<usize>,
}

impl Elf {
    /// A static amd64 program with no version.
    pub fn plain(name: &str) -> Self {
        let go_build_info = format!("path\texample.org/{name}\n");
        Self { arch: "amd64", version: None, glibc: None, go_build_info, size: None }
    }

    pub fn kubernetes(name: &str, version: &str) -> Self {
        let go_build_info = format!(
            "path\tk8s.io/kubernetes/cmd/{name}\nmod\tk8s.io/kubernetes\t(devel)\t\n\
             dep\tgithub.com/spf13/cobra\tv1.9.1\t\nbuild\t-trimpath=true\n"
        );
        Self { version: Some(version.into()), go_build_info, ..Self::plain(name) }
    }

    pub fn arch(self, arch: &'static str) -> Self {
        Self { arch, ..self }
    }

    pub fn glibc(self, glibc: &'static str) -> Self {
        Self { glibc: Some(glibc), ..self }
    }

    pub fn size(self, size: usize) -> Self {
        Self { size: Some(size), ..self }
    }

    pub fn bytes(&self) -> Vec<u8> {
        const HEADERS: usize = 64 + 56;
        let sections = self.sections();
        let table_size = 64 * (sections.len() + 1);
        let (mut body, mut table, mut name_offset) = (Vec::new(), vec![0; 64], 1);
        for (name, kind, content) in &sections {
            body.resize(body.len().next_multiple_of(16) + 8, 0);
            let (link, info) = if *kind == VERNEED { (2, 1) } else { (0, 0) };
            let (offset, size) = ((HEADERS + body.len()) as u64, content.len() as u64);
            table.extend(self.pack(&[
                (4, name_offset),
                (4, *kind),
                (8, 2),
                (8, offset),
                (8, offset),
                (8, size),
            ]));
            table.extend(self.pack(&[(4, link), (4, info), (8, 1), (8, 0)]));
            body.extend(content);
            name_offset += name.len() as u64 + 1;
        }
        body.resize(body.len().next_multiple_of(8), 0);
        let loaded = (HEADERS + body.len() + table_size) as u64;
        let machine = match self.arch {
            "amd64" => 62,
            "arm64" => 183,
            "ppc64le" => 21,
            "s390x" => 22,
            "riscv64" => 243,
            other => panic!("no ELF machine for {other}"),
        };
        let mut file = vec![0x7f, b'E', b'L', b'F', 2, if self.arch == "s390x" { 2 } else { 1 }, 1];
        file.resize(16, 0);
        file.extend(self.pack(&[
            (2, 2),
            (2, machine),
            (4, 1),
            (8, 0),
            (8, 64),
            (8, loaded - table_size as u64),
        ]));
        file.extend(self.pack(&[
            (4, 0),
            (2, 64),
            (2, 56),
            (2, 1),
            (2, 64),
            (2, sections.len() as u64 + 1),
            (2, 1),
        ]));
        file.extend(self.pack(&[
            (4, 1),
            (4, 5),
            (8, 0),
            (8, 0),
            (8, 0),
            (8, loaded),
            (8, loaded),
            (8, 4096),
        ]));
        file.extend(body.into_iter().chain(table));
        file.extend(filler(self.size.map_or(0, |size| size - file.len())));
        file
    }

    fn sections(&self) -> Vec<(&'static str, u64, Vec<u8>)> {
        let stamps = self
            .version
            .iter()
            .map(|version| format!("\0{version}\0{BUILD_DATE}\0"))
            .collect::<String>();
        let symbol_version = format!("\0libc.so.6\0GLIBC_{}\0", self.glibc.unwrap_or_default());
        let mut sections = vec![
            (".shstrtab", 3, Vec::new()),
            (".dynstr", 3, symbol_version.into_bytes()),
            (".rodata", 1, stamps.into_bytes()),
            (".go.buildinfo", 1, self.build_info()),
        ];
        if self.glibc.is_some() {
            let library = [(2, 1), (2, 1), (4, 1), (4, 16), (4, 0)];
            let version = [(4, 0), (2, 0), (2, 2), (4, 11), (4, 0)];
            sections.push((".gnu.version_r", VERNEED, self.pack(&[library, version].concat())));
        }
        sections[0].2 =
            format!("\0{}\0", sections.iter().map(|it| it.0).collect::<Vec<_>>().join("\0"))
                .into_bytes();
        sections
    }

    fn build_info(&self) -> Vec<u8> {
        let mut info = b"\xff Go buildinf:\x08\x02".to_vec();
        info.resize(32, 0);
        let framed = [&[0xf9; 16], self.go_build_info.as_bytes(), &[0xf9; 16]].concat();
        for text in [b"go1.25.5".as_slice(), &framed] {
            let mut length = text.len();
            while length >= 0x80 {
                info.push(length as u8 | 0x80);
                length >>= 7;
            }
            info.push(length as u8);
            info.extend(text);
        }
        info
    }

    /// Each field is its width in bytes and its value.
    fn pack(&self, fields: &[(usize, u64)]) -> Vec<u8> {
        let field = |&(width, value): &(usize, u64)| match self.arch {
            "s390x" => value.to_be_bytes()[8 - width..].to_vec(),
            _ => value.to_le_bytes()[..width].to_vec(),
        };
        fields.iter().flat_map(field).collect()
    }
}

const VERNEED: u64 = 0x6fff_fffe;

/// Rich in x86 call opcodes, which xz's branch filter rewrites.
fn filler(length: usize) -> Vec<u8> {
    let mut state = 1_u32;
    let mut next = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        [0xe8, 0, 0, 0xff, 0x48, 0x89, (state >> 16) as u8, 0xe9][(state >> 29) as usize]
    };
    // A prime period, so that no two blocks are alike.
    let pattern: Vec<u8> = (0..length.min(100_003)).map(|_| next()).collect();
    let mut bytes = pattern.repeat(length.div_ceil(pattern.len().max(1)));
    bytes.truncate(length);
    bytes
}
