//! The memory of a command together with its workers.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const INTERVAL: Duration = Duration::from_millis(10);

fn children(process: &str) -> Vec<String> {
    let threads = std::fs::read_dir(format!("/proc/{process}/task"));
    let lists = (threads.into_iter().flatten().flatten())
        .flat_map(|thread| std::fs::read_to_string(thread.path().join("children")));
    let ids = |list: String| Vec::from_iter(list.split_whitespace().map(str::to_owned));
    lists.flat_map(ids).collect()
}

/// The proportional set size, in which processes that share a page each count their part of it.
/// `None` once the process has ended.
fn proportional_bytes(process: &str) -> Option<u64> {
    let sums = std::fs::read_to_string(format!("/proc/{process}/smaps_rollup")).ok()?;
    let line = sums.lines().find_map(|line| line.strip_prefix("Pss:"))?;
    Some(line.strip_suffix("kB")?.trim().parse::<u64>().ok()? * 1024)
}

fn bytes_below(process: &str) -> u64 {
    let with_own = |child: &String| proportional_bytes(child).unwrap_or(0) + bytes_below(child);
    children(process).iter().map(with_own).sum()
}

/// The result of `work`, and the most that all of our descendants held at one time meanwhile.
pub fn peak_during<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let (running, ended) = channel::<()>();
    let watcher = std::thread::spawn(move || {
        let mut peak = 0;
        while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
            peak = peak.max(bytes_below("self"));
        }
        peak
    });
    let result = work();
    drop(running);
    (result, watcher.join().expect("the watcher only reads"))
}
