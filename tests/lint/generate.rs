//! Seeded units, drop-ins and environment files, rich in what a parser could get wrong.

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

/// Paths and contents, in both of which `kubelet` stands for the unit's name.
pub type Files = Vec<(String, File)>;

pub enum File {
    Text(Vec<u8>),
    Link(&'static str),
}

pub const RECORDER: &str = "/usr/local/bin/record";

const PLAIN: &[&str] = &["a", "--v=2", "x=y", "b,c", "é", "/p", "-", "#", ";x", "{}", "0"];
const IN_UNITS: &[&str] = &[
    "\"two words\"",
    "'single quoted'",
    "\"it's\"",
    "\"\"",
    r"\\",
    r"\s",
    r"\t",
    r"\n",
    r"\x41",
    r"\xc3\xa9",
    r"\101",
    r"\u00e9",
    r#"\""#,
    r"\'",
    "%%",
    "%n",
    "%N",
    "%p",
    "%i",
    "%t",
    "%E",
    "%H",
    "%l",
    "%u",
    "%h",
    "%o",
    "%w",
    "$",
    "$$",
    "$A",
    "${A}",
    "${B}",
    "${NONE}",
    "${A:-d}",
    "${",
    "${}",
];
const BROKEN_IN_UNITS: &[&str] =
    &["\"", "'", r"\q", r"\ ", r"\x0", r"\x00", r"\xff", r"\777", "%z", "%-", "%", "\u{fffe}"];
const WHOLE_WORDS: &[&str] = &[
    "$A", "$B", "$C", "$A", "$B", "$C", "${A}", "${C}", "\"$B\"", "$NONE", "$TOP", "$SITE", "$1",
    "$A.x", r"\;", "\";\"",
];
const IN_FILES: &[&str] = &[
    " ", " ", "\t", "\"q  r\"", "'s \\t'", "\"", "'", "\\", r"\\", r"\ ", r#"\""#, r"\n", r"\$",
    "\\\n", "\\\r\n", "$A", "${B}", "`x`", "%n", " # c", "=",
];
const CONDITIONS: &[&str] = &[
    "PathExists",
    "PathExistsGlob",
    "PathIsDirectory",
    "PathIsSymbolicLink",
    "DirectoryNotEmpty",
    "FileNotEmpty",
    "FileIsExecutable",
];
const FOLDERS: &[&str] = &[
    "/etc/systemd/system",
    "/run/systemd/system",
    "/usr/local/lib/systemd/system",
    "/usr/lib/systemd/system",
];

pub fn case(seed: u64) -> Files {
    Generator(StdRng::seed_from_u64(seed)).files()
}

struct Generator(StdRng);

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.0).unwrap()
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.0.gen_ratio(1, odds)
    }

    fn several(&mut self, most: usize, mut item: impl FnMut(&mut Self) -> String) -> String {
        (0..self.0.gen_range(1..=most)).map(|_| item(self)).collect()
    }

    fn files(mut self) -> Files {
        let mut files = Files::new();
        for folder in FOLDERS {
            if folder.starts_with("/usr/lib") || self.one_in(8) {
                let text = format!(
                    "[Service]\n{}{}{}",
                    self.directives(),
                    self.exec_start(),
                    self.directives()
                );
                files.push((format!("{folder}/kubelet.service"), self.unit_file(text, 40)));
            }
            for name in ["10-a.conf", "9-b.conf", "top.conf", "c.cfg", ".d.conf"] {
                if self.one_in(10) {
                    let text = self.drop_in();
                    files.push((
                        format!("{folder}/kubelet.service.d/{name}"),
                        self.unit_file(text, 8),
                    ));
                }
            }
        }
        for name in ["1.env", "2.env"] {
            let text = self.several(5, Self::env_line);
            files.push((format!("/etc/cases/kubelet/{name}"), File::Text(self.saved(text))));
        }
        files.push(("/etc/cases/kubelet/link".into(), File::Link("1.env")));
        files
    }

    fn unit_file(&mut self, text: String, odds_of_mask: u32) -> File {
        if self.one_in(odds_of_mask) {
            File::Link("/dev/null")
        } else {
            File::Text(self.saved(text))
        }
    }

    /// As some editor would leave it.
    fn saved(&mut self, text: String) -> Vec<u8> {
        match self.0.gen_range(0..20) {
            0 | 1 => text.replace('\n', "\r\n"),
            2 => text.replace('\n', "\r"),
            3 => format!("\u{feff}{text}"),
            4 => text.trim_end().to_owned(),
            _ => text,
        }
        .into_bytes()
    }

    fn drop_in(&mut self) -> String {
        let header = if self.one_in(12) {
            self.pick(&["", "[service]\n", "[Service\n"])
        } else {
            "[Service]\n"
        };
        let start = match self.0.gen_range(0..20) {
            0 => self.exec_start(),
            1..=6 => format!("ExecStart=\n{}", self.exec_start()),
            _ => String::new(),
        };
        format!("{header}{}{start}{}", self.directives(), self.directives())
    }

    fn directives(&mut self) -> String {
        self.several(3, |it| match it.0.gen_range(0..24) {
            0 => it.pick(&["Environment=\n", "EnvironmentFile=\n", "UnsetEnvironment=\n"]).into(),
            1 => it.pick(&["UnsetEnvironment=A\n", "UnsetEnvironment=B=a C\n"]).into(),
            2 => it
                .pick(&[
                    "# comment \\\n",
                    "; ExecStart=\n",
                    "\n",
                    "no assignment\n",
                    "environment=A=lower\n",
                ])
                .into(),
            3 => it.condition(),
            4..=11 => {
                let name = it.pick(&[
                    "1.env", "2.env", "*.env", "link", "./1.env", "absent", "1.env", "2.env",
                ]);
                let optional = if it.one_in(5) { "" } else { "-" };
                format!(
                    "EnvironmentFile={optional}/etc/cases/{}/{name}\n",
                    it.pick(&["kubelet", "%N"])
                )
            }
            _ => format!(
                "{}{}\n",
                it.pick(&["Environment=", "  Environment = "]),
                it.several(3, Self::assignment)
            ),
        })
    }

    fn condition(&mut self) -> String {
        let lines = self.several(3, |it| {
            let key = format!(
                "{}{}",
                it.pick(&["Condition", "Condition", "Assert"]),
                it.pick(CONDITIONS)
            );
            let (prefix, name) = (
                it.pick(&["|", "|", "|!", "!", ""]),
                it.pick(&["", "1.env", "link", "absent", "*.env"]),
            );
            // systemd 247 takes a plain file for a folder that is not empty; later ones and we do not.
            let name =
                if key.ends_with("DirectoryNotEmpty") && name != "absent" { "" } else { name };
            if it.one_in(8) {
                format!("{key}=\n")
            } else {
                format!("{key}={prefix}/etc/cases/kubelet/{name}\n")
            }
        });
        format!("[Unit]\n{lines}[Service]\n")
    }

    fn assignment(&mut self) -> String {
        let name = self.pick(&["A", "B", "C", "A", "B", "C", "SITE", "9X"]);
        let (first, second, gap) = (self.word(), self.word(), self.gap());
        match self.0.gen_range(0..4) {
            0 => format!("\"{name}={first}{gap}{second}\" "),
            1 => format!("{name}='{first} {second}'{gap}"),
            _ => format!("{name}={first}{gap}"),
        }
    }

    fn exec_start(&mut self) -> String {
        let program = match self.0.gen_range(0..20) {
            0 => "record".into(),
            1 => format!("\"{RECORDER}\""),
            2..=5 => format!("{}{RECORDER}", self.pick(&["-", ":", "+", "!", "-:", "!!", "--"])),
            _ => RECORDER.into(),
        };
        let words = self.several(7, |it| {
            let word = if it.one_in(3) { it.word() } else { it.pick(WHOLE_WORDS).into() };
            format!("{}{word}", it.gap())
        });
        format!("ExecStart={program}{words}{}\n", if self.one_in(30) { " ;" } else { "" })
    }

    fn gap(&mut self) -> &'static str {
        self.pick(&[" ", " ", " ", " ", "  ", "\t", " \\\n  ", "\\\n", " \\\n# comment\n"])
    }

    fn word(&mut self) -> String {
        self.several(3, |it| {
            let choices = match it.0.gen_range(0..40) {
                0 => BROKEN_IN_UNITS,
                1..=18 => IN_UNITS,
                _ => PLAIN,
            };
            it.pick(choices).into()
        })
    }

    fn env_line(&mut self) -> String {
        let start = self.pick(&[
            "A=",
            "B=",
            "C=",
            "A=",
            "B=",
            "C=",
            " A = ",
            "\tB=\t",
            "export A=",
            "#A=",
            "; ",
            "C",
            "=",
            "1A=",
            "",
        ]);
        let value = self.several(6, |it| {
            let choices = if it.one_in(2) { IN_FILES } else { PLAIN };
            it.pick(choices).into()
        });
        let quote = self.pick(&["", "", "\"", "'"]);
        format!("{start}{quote}{value}{quote}{}", self.pick(&["\n", "\n", "\n", "  \n", "\\\n"]))
    }
}
