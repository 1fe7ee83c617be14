//! Sorts declarations so that each declaration comes after its dependencies.

/// Orders the indices `0..count` with a depth-first search. `needs` returns the indices that an
/// index depends on.
///
/// If there is a cycle, the error holds two indices from the cycle. The first index depends
/// directly on the second index.
pub(super) fn dependencies_first<I: Iterator<Item = usize>>(
    count: usize,
    needs: impl Fn(usize) -> I,
) -> Result<Vec<usize>, (usize, usize)> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        Unvisited,
        WaitingForDependencies,
        Placed,
    }
    let (mut order, mut states) = (Vec::with_capacity(count), vec![State::Unvisited; count]);
    let mut stack: Vec<_> = (0..count).rev().collect();
    while let Some(&index) = stack.last() {
        if states[index] == State::Placed {
            stack.pop();
            continue;
        }
        states[index] = State::WaitingForDependencies;
        match needs(index).find(|&needed| states[needed] != State::Placed) {
            Some(needed) if states[needed] == State::WaitingForDependencies => {
                return Err((index, needed));
            }
            Some(needed) => stack.push(needed),
            None => {
                order.push(index);
                states[index] = State::Placed;
                stack.pop();
            }
        }
    }
    Ok(order)
}
