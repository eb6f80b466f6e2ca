//! This build beside another build of shaderd, figure by figure.

use std::path::Path;
use std::process::Command;

use shaderd_tests::{Run, tools};

/// What each unit is in seconds or bytes.
const UNITS: [(&str, f64); 6] = [("ns", 1e-9), ("µs", 1e-6), ("ms", 1e-3), ("s", 1.0), ("MB", 1e6), ("B", 1.0)];

struct Figure {
    label: String,
    text: String,
}

impl Figure {
    /// `None` unless it is a time or a size.
    fn amount(&self) -> Option<f64> {
        let (number, unit) = self.text.split_at(self.text.find(char::is_alphabetic)?);
        let (_, scale) = UNITS.iter().find(|(name, _)| *name == unit)?;
        Some(number.trim().parse::<f64>().ok()? * scale)
    }
}

/// Runs this benchmark with `arguments` and no peers, for each program in turn, and prints the medians.
pub fn compare(other: &Path, arguments: &[String], repeats: usize) {
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    for repeat in 0..repeats {
        // Neither always goes first, so a machine that drifts favours neither.
        let mut turns = [(tools::shaderd(), &mut ours), (other.to_owned(), &mut theirs)];
        turns.rotate_left(repeat % 2);
        for (program, runs) in turns {
            runs.push(figures_of(&program, arguments));
        }
    }
    println!("{:<66}{:>18}{:>18}{:>8}", format!("medians of {repeats}"), "this build", "the other", "ratio");
    for row in 0..ours[0].len() {
        let ours = median(&ours, row);
        let theirs = median(&theirs, row);
        let ratio = match (ours.amount(), theirs.amount()) {
            (Some(ours), Some(theirs)) => format!("{:.2}", ours / theirs),
            _ => String::new(),
        };
        println!("{:<66}{:>18}{:>18}{ratio:>8}", ours.label, ours.text, theirs.text);
    }
}

fn figures_of(program: &Path, arguments: &[String]) -> Vec<Figure> {
    let mut bench = Command::new(std::env::current_exe().unwrap());
    bench.args(arguments).arg("--alone").env("SHADERD_BIN", fs_err::canonicalize(program).unwrap());
    let figure = |line: &str| {
        let (label, text) = line.split_once('\t').unwrap_or((line, ""));
        Figure { label: label.to_owned(), text: text.to_owned() }
    };
    Run::of(&mut bench).success().text().lines().map(figure).collect()
}

/// Of an even number, the lower of the middle two.
fn median(runs: &[Vec<Figure>], row: usize) -> &Figure {
    let mut figures: Vec<&Figure> = runs.iter().map(|run| &run[row]).collect();
    figures.sort_by(|a, b| a.amount().unwrap_or(0.0).total_cmp(&b.amount().unwrap_or(0.0)));
    figures[(figures.len() - 1) / 2]
}
