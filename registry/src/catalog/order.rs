//! An order in which each declaration comes after those that it depends on.

/// `needs` gives the indices that an index depends on, and must have no cycle.
pub(super) fn dependencies_first<I: Iterator<Item = usize>>(
    count: usize,
    needs: impl Fn(usize) -> I,
) -> Vec<usize> {
    let (mut order, mut is_placed) = (Vec::with_capacity(count), vec![false; count]);
    let mut pending: Vec<_> = (0..count).rev().collect();
    while let Some(&index) = pending.last() {
        if let Some(needed) = needs(index).find(|&needed| !is_placed[needed]) {
            pending.push(needed);
            continue;
        }
        pending.pop();
        if !std::mem::replace(&mut is_placed[index], true) {
            order.push(index);
        }
    }
    order
}
