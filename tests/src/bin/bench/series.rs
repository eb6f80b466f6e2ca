//! The races on one workload, and the README's chart of them.

use std::path::Path;
use std::time::Duration;

use shaderd_tests::Project;

use crate::measure::{heading, race};
use crate::sides::Sides;

const ROW_HEIGHT: usize = 26;
const LABEL_WIDTH: f64 = 210.0;
/// A bar grows by this much for each factor of ten.
const DECADE_WIDTH: f64 = 100.0;

pub struct Series {
    title: String,
    bars: Vec<Bar>,
}

struct Bar {
    label: &'static str,
    times_faster: f64,
}

impl Series {
    pub fn start(workload: &str, peer: &str) -> Self {
        heading(workload, peer);
        Self { title: format!("{workload}, beside {peer}"), bars: Vec::new() }
    }

    pub fn race(&mut self, label: &'static str, note: &str, ours: Duration, theirs: Option<Duration>) {
        race(&format!("{label}{note}"), ours, theirs);
        if let Some(theirs) = theirs {
            self.bars.push(Bar { label, times_faster: theirs.div_duration_f64(ours) });
        }
    }

    /// Has each side build the project as it is now.
    pub fn build(&mut self, label: &'static str, sides: Sides, project: &Project) {
        let (ours, summary) = sides.shaderd(project);
        let note = format!(" ({} compiled, {} changed)", summary["compiled"], summary["changed"]);
        self.race(label, &note, ours, sides.ninja(project));
    }
}

pub fn write_chart(all: &[Series], path: &Path) {
    let mut rows = String::new();
    let mut y = 24;
    for Series { title, bars } in all {
        y += ROW_HEIGHT + 8;
        rows += &format!("<text x='12' y='{y}' font-weight='bold'>{title}</text>\n");
        for bar in bars {
            y += ROW_HEIGHT;
            rows += &bar.svg(y);
        }
    }
    let svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='680' height='{}' font-family='sans-serif' font-size='14'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='12' y='24'>Times faster, on a logarithmic scale</text>\n{rows}</svg>\n",
        y + ROW_HEIGHT
    );
    fs_err::write(path, svg).unwrap();
}

impl Bar {
    fn svg(&self, y: usize) -> String {
        let Self { label, times_faster: ratio } = self;
        let width = (DECADE_WIDTH * ratio.log10()).max(2.0);
        let shown = if *ratio < 10.0 { format!("{ratio:.1}") } else { format!("{ratio:.0}") };
        format!(
            "<text x='{}' y='{y}' text-anchor='end'>{label}</text>\
             <rect x='{LABEL_WIDTH}' y='{}' width='{width:.0}' height='20' fill='#2a6fb0'/>\
             <text x='{:.0}' y='{y}'>{shown}×</text>\n",
            LABEL_WIDTH - 10.0,
            y - 15,
            LABEL_WIDTH + width + 6.0
        )
    }
}
