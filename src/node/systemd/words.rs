//! Splits a value into words, by systemd's quoting rules.

use super::traced::{Traced, is_noncharacter, is_space};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    /// `Environment=`: C escapes, and any other backslash is an error.
    Strict,
    /// `ExecStart=`: C escapes, and any other backslash stays.
    Command,
    /// The value of a `$VARIABLE`: a backslash protects the next byte, and nothing is an error.
    Relaxed,
}

/// Yields each word, or once the reason why the rest cannot be split.
#[derive(Clone)]
pub struct Words<'a> {
    text: &'a Traced,
    quoting: Quoting,
    at: usize,
}

impl<'a> Words<'a> {
    pub fn new(text: &'a Traced, quoting: Quoting) -> Self {
        Self { text, quoting, at: 0 }
    }

    /// Whether the next word is written exactly as `token`, in which case it is consumed.
    pub fn take_token(&mut self, token: &[u8]) -> bool {
        let start = self.text.skip(self.at, is_space);
        let after = self.text.bytes()[start..].strip_prefix(token);
        let found = after.is_some_and(|rest| rest.first().is_none_or(|&byte| is_space(byte)));
        if found {
            self.at = start + token.len();
        }
        found
    }

    fn word(&mut self) -> Result<Traced, &'static str> {
        let mut word = self.text.slice(self.at..self.at);
        let mut quote = None;
        while let Some(&byte) = self.text.bytes().get(self.at) {
            self.at += 1;
            match (byte, quote) {
                (b'\\', _) => self.escape(&mut word)?,
                (b'"' | b'\'', None) => quote = Some(byte),
                _ if quote == Some(byte) => quote = None,
                (_, None) if is_space(byte) => break,
                _ => word.push(&[byte], self.text, self.at - 1),
            }
        }
        match quote {
            Some(_) if self.quoting != Quoting::Relaxed => Err("a quote is not closed"),
            _ => Ok(word),
        }
    }

    fn escape(&mut self, word: &mut Traced) -> Result<(), &'static str> {
        let rest = &self.text.bytes()[self.at..];
        let next = &rest[..rest.len().min(1)];
        let (bytes, length) = match (self.quoting, c_escape(rest)) {
            (Quoting::Relaxed, _) => (next.to_vec(), next.len()),
            (_, Some(escape)) => escape,
            (Quoting::Command, None) => ([b"\\", next].concat(), next.len()),
            (Quoting::Strict, None) => return Err("a backslash starts no known escape"),
        };
        word.push(&bytes, self.text, self.at);
        self.at += length;
        Ok(())
    }
}

impl Iterator for Words<'_> {
    type Item = Result<Traced, &'static str>;

    fn next(&mut self) -> Option<Self::Item> {
        self.at = self.text.skip(self.at, is_space);
        let word = (self.at < self.text.len()).then(|| self.word())?;
        if word.is_err() {
            self.at = self.text.len();
        }
        Some(word)
    }
}

/// The bytes that the text after a backslash stands for, and how much of it that takes.
fn c_escape(rest: &[u8]) -> Option<(Vec<u8>, usize)> {
    let number = |start: usize, end: usize, radix: u32| {
        let add = |sum: u32, &digit: &u8| Some(sum * radix + char::from(digit).to_digit(radix)?);
        let number = rest.get(start..end)?.iter().try_fold(0, add)?;
        (number != 0).then_some(number)
    };
    let byte = |number: u32| Some(vec![u8::try_from(number).ok()?]);
    let utf8 = |c: char| c.to_string().into_bytes();
    Some(match rest.first()? {
        b'x' => (byte(number(1, 3, 16)?)?, 3),
        b'0'..=b'7' => (byte(number(0, 3, 8)?)?, 3),
        // systemd encodes half a surrogate pair all the same, which gives invalid UTF-8.
        b'u' => (char::from_u32(number(1, 5, 16)?).map_or(vec![0xff], utf8), 5),
        b'U' => {
            let c = char::from_u32(number(1, 9, 16)?).filter(|&c| !is_noncharacter(c))?;
            (utf8(c), 9)
        }
        letter => {
            let index = b"abfnrtvs\\\"'".iter().position(|known| known == letter)?;
            (vec![b"\x07\x08\x0c\n\r\t\x0b \\\"'"[index]], 1)
        }
    })
}
