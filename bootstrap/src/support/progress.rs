//! Progress on standard error: a spinner with a clock on a terminal, plain lines elsewhere.

use indicatif::{ProgressBar, ProgressStyle};
use std::time::Duration;

/// Shown until it is dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn start(message: &str) -> Progress {
        Progress::show(
            message,
            ProgressBar::new_spinner(),
            "{spinner} {msg} ({elapsed})",
        )
    }

    pub fn counting(message: &str, total: usize) -> Progress {
        let template = "{spinner} {msg} {pos}/{len} ({elapsed})";
        Progress::show(message, ProgressBar::new(total as u64), template)
    }

    fn show(message: &str, bar: ProgressBar, template: &str) -> Progress {
        if bar.is_hidden() {
            eprintln!("{message}");
        } else {
            bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
            bar.set_message(message.to_owned());
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Progress(bar)
    }

    pub fn advance(&self) {
        self.0.inc(1);
    }

    pub fn note(&self, line: &str) {
        self.0.suspend(|| eprintln!("{line}"));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
