//! Strongly connected components (Tarjan, "Depth-first search and linear graph algorithms").

const UNSEEN: usize = usize::MAX;
const PLACED: usize = usize::MAX - 1;

struct Search<'g> {
    edges: &'g [Vec<usize>],
    /// For each node, its position in `stack`, or one of the two constants.
    positions: Vec<usize>,
    stack: Vec<usize>,
    found: Vec<Vec<usize>>,
}

/// Returns the lowest position on the stack that `node` reaches.
fn visit(search: &mut Search, node: usize) -> usize {
    if search.positions[node] != UNSEEN {
        return search.positions[node];
    }
    let position = search.stack.len();
    search.positions[node] = position;
    search.stack.push(node);
    let mut lowest = position;
    for &next in &search.edges[node] {
        lowest = lowest.min(visit(search, next));
    }
    if lowest == position {
        let mut members = search.stack.split_off(position);
        for &member in &members {
            search.positions[member] = PLACED;
        }
        members.sort_unstable();
        search.found.push(members);
    }
    lowest
}

/// Each component comes after those that it has edges to, and its members ascend.
pub fn components(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut search = Search {
        edges,
        positions: vec![UNSEEN; edges.len()],
        stack: Vec::new(),
        found: Vec::new(),
    };
    for node in 0..edges.len() {
        visit(&mut search, node);
    }
    search.found
}
