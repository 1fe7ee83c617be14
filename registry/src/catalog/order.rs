//! An order in which each declaration comes after those that it depends on.

/// `needs` gives the indices that an index depends on. The error is two neighbours in a cycle, of
/// which the first needs the second.
pub(super) fn dependencies_first<I: Iterator<Item = usize>>(
    count: usize,
    needs: impl Fn(usize) -> I,
) -> Result<Vec<usize>, (usize, usize)> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Waiting,
        Placed,
    }
    let (mut order, mut states) = (Vec::with_capacity(count), vec![State::New; count]);
    let mut pending: Vec<_> = (0..count).rev().collect();
    while let Some(&index) = pending.last() {
        if states[index] != State::Placed {
            states[index] = State::Waiting;
            match needs(index).find(|&needed| states[needed] != State::Placed) {
                Some(needed) if states[needed] == State::Waiting => return Err((index, needed)),
                Some(needed) => {
                    pending.push(needed);
                    continue;
                }
                None => order.push(index),
            }
            states[index] = State::Placed;
        }
        pending.pop();
    }
    Ok(order)
}
