//! The time and the allocation of each pass, for `--timings`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use super::files::write_standard_error;
use crate::base::render::json_string;

/// The system's allocator, with a count of the bytes that each thread has asked for.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each method hands its arguments on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size() as u64);
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + size as u64);
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[derive(Default)]
struct Row {
    name: &'static str,
    time: Duration,
    bytes: u64,
}

struct Stopwatch {
    json: bool,
    rows: Vec<Row>,
    /// The readings when this lap began.
    lap_time: Instant,
    lap_bytes: u64,
}

thread_local! {
    static ALLOCATED: Cell<u64> = const { Cell::new(0) };
    static RUNNING: RefCell<Option<Stopwatch>> = const { RefCell::new(None) };
}

pub fn start_timings(json: bool) {
    RUNNING.set(Some(Stopwatch {
        json,
        rows: Vec::new(),
        lap_time: Instant::now(),
        lap_bytes: ALLOCATED.get(),
    }));
}

/// Puts down to the pass `name` all that has happened since the last lap.
pub fn lap(name: &'static str) {
    RUNNING.with_borrow_mut(|running| {
        let Some(watch) = running else { return };
        let index = watch.rows.iter().position(|row| row.name == name);
        let index = index.unwrap_or_else(|| {
            watch.rows.push(Row {
                name,
                ..Row::default()
            });
            watch.rows.len() - 1
        });
        let (now, bytes) = (Instant::now(), ALLOCATED.get());
        watch.rows[index].time += now - watch.lap_time;
        watch.rows[index].bytes += bytes - watch.lap_bytes;
        (watch.lap_time, watch.lap_bytes) = (now, bytes);
    });
}

/// A column of the table, in millions and with one decimal.
fn millions(count: u64) -> String {
    let tenths = (count + 50_000) / 100_000;
    format!("{:>6}.{}", tenths / 10, tenths % 10)
}

fn row_text(&Row { name, time, bytes }: &Row, json: bool) -> String {
    let nanoseconds = time.as_nanos() as u64;
    if json {
        let name = json_string(name);
        format!("{{\"pass\":{name},\"nanoseconds\":{nanoseconds},\"bytes\":{bytes}}}")
    } else {
        format!(
            "{} ms {} MB  {name}",
            millions(nanoseconds),
            millions(bytes)
        )
    }
}

/// Stops the stopwatch, and writes the rows and the total.
pub fn show_timings() {
    let Some(Stopwatch { json, rows, .. }) = RUNNING.take() else {
        return;
    };
    let total = Row {
        name: "total",
        time: rows.iter().map(|row| row.time).sum(),
        bytes: rows.iter().map(|row| row.bytes).sum(),
    };
    for row in rows.iter().chain([&total]) {
        write_standard_error(&(row_text(row, json) + "\n"));
    }
}
