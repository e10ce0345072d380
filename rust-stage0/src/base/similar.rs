//! Finds the name that a misspelt one was meant to be.

use super::Name;

/// Longer names are not compared, since the cost is quadratic.
const MAX_LENGTH: usize = 64;

/// The candidate with the fewest edits, if they are few for the length of `name`. Of several, the
/// least in byte order wins, so the order of `candidates` does not matter.
pub fn nearest_name(name: &str, candidates: &[Name]) -> Option<Name> {
    if name.len() > MAX_LENGTH {
        return None;
    }
    let allowed = (name.len() / 3).min(3);
    let close = candidates
        .iter()
        .filter(|it| it.len().abs_diff(name.len()) <= allowed);
    let scored = close.map(|it| (edit_distance(name.as_bytes(), it.as_bytes()), it));
    let best = scored
        .filter(|&(edits, it)| edits <= allowed && **it != *name)
        .min();
    best.map(|(_, it)| it.clone())
}

/// Insertions, deletions, replacements and swaps of neighbours cost one each.
fn edit_distance(a: &[u8], b: &[u8]) -> usize {
    let row = b.len() + 1;
    let mut costs = vec![0; (a.len() + 1) * row];
    for i in 0..=a.len() {
        for j in 0..=b.len() {
            let at = i * row + j;
            costs[at] = i + j;
            if i > 0 && j > 0 {
                let replaced = costs[at - row - 1] + usize::from(a[i - 1] != b[j - 1]);
                costs[at] = replaced.min(costs[at - row].min(costs[at - 1]) + 1);
            }
            if i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] {
                costs[at] = costs[at].min(costs[at - 2 * row - 2] + 1);
            }
        }
    }
    costs[costs.len() - 1]
}
