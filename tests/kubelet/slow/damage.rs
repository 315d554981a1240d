//! What editors, scripts and power cuts do to a file.

use rand::prelude::*;

pub struct Dice(StdRng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.gen_bool(probability)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.gen_range(0..limit.max(1))
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// One of `pieces` put in, most often at the start or the end of a line.
    pub fn inserted(&mut self, text: &str, pieces: &[&str]) -> String {
        let mut lines: Vec<String> = text.split('\n').map(String::from).collect();
        let number = self.below(lines.len());
        let line = &mut lines[number];
        let anywhere = line.floor_char_boundary(self.below(line.len()));
        let value = line.find([':', '=']).map_or(0, |at| line.floor_char_boundary(at + 2));
        let place = self.pick(&[0, line.len(), value, anywhere]);
        line.insert_str(place, self.pick(pieces));
        lines.join("\n")
    }

    /// A line deleted, doubled or moved.
    pub fn reordered(&mut self, text: &str) -> String {
        let mut lines: Vec<&str> = text.split('\n').collect();
        let number = self.below(lines.len());
        let line = lines.remove(number);
        match self.below(3) {
            0 => {}
            1 => drop(lines.splice(number..number, [line, line])),
            _ => lines.insert(self.below(lines.len()), line),
        }
        lines.join("\n")
    }

    /// Another of `values` after the `separator` of one line.
    pub fn revalued(&mut self, text: &str, separator: &str, values: &[&str]) -> String {
        let mut lines: Vec<String> = text.split('\n').map(String::from).collect();
        let mut settings: Vec<&mut String> =
            lines.iter_mut().filter(|it| it.contains(separator)).collect();
        if !settings.is_empty() {
            let line = settings.swap_remove(self.below(settings.len()));
            *line = format!(
                "{}{separator}{}",
                line.split(separator).next().unwrap(),
                self.pick(values)
            );
        }
        lines.join("\n")
    }

    /// Empty, cut short, or full of zeros.
    pub fn cut(&mut self, text: &str) -> String {
        match self.below(4) {
            0 => String::new(),
            1 => "\0".repeat(text.len()),
            _ => text[..text.floor_char_boundary(self.below(text.len()))].to_owned(),
        }
    }
}
