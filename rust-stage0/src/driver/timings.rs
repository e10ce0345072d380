//! The time that each step takes, for `--timings`.

use std::time::{Duration, Instant};

use crate::os::files::write_standard_error;

pub struct Timings {
    shown: bool,
    start: Instant,
    last: Instant,
}

impl Timings {
    pub fn start(shown: bool) -> Self {
        let start = Instant::now();
        Self {
            shown,
            start,
            last: start,
        }
    }

    pub fn show(&self, name: &str, time: Duration) {
        if self.shown {
            write_standard_error(&format!("{:>8} ms  {name}\n", time.as_millis()));
        }
    }

    /// Ends the step that began when the last one ended.
    pub fn lap(&mut self, name: &str) {
        self.show(name, self.last.elapsed());
        self.last = Instant::now();
    }

    pub fn finish(&self) {
        self.show("total", self.start.elapsed());
    }
}
