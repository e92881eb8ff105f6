//! How much more than with stock clang a run may take.

use super::usage::{Rest, Usage};
use crate::case::Course;

/// A block may exceed the frames that are alive in it by this many bytes, or by a quarter.
const BLOCK_SLACK: u64 = 256;
/// What a function may hold of frames, and of locals that were moved out of frames.
const FUNCTION_BUDGET: u64 = 32 << 10;
/// The same for each call of a function that may be on the stack many times.
const REPEATED_BUDGET: u64 = 512;
/// Saved registers, spills and padding, which differ between any two compilations of a function.
const CALL_NOISE: u64 = 128;

/// A use beyond the bounds.
#[derive(Debug, PartialEq, Eq)]
pub struct Breach {
    /// The bytes that no bound accounts for.
    pub excess: u64,
    pub description: String,
}

/// The worst rest. The peak has no bound, since a block holds a child that always runs from its creation.
pub fn heap(course: &Course, ours: &Usage, stock: &Usage) -> Option<Breach> {
    let rests = ours.rests.iter().zip(&stock.rests).zip(&course.rests);
    let breaches = rests.filter(|&(_, &is_bounded)| is_bounded).filter_map(|((our_rest, stock_rest), _)| {
        // Stock may have put on the driver's stack a frame that we are free to leave on the heap.
        let alive = stock_rest.heap() + stock_rest.driver_stack;
        let excess = least_alive(our_rest).checked_sub(alive).filter(|&excess| excess > 0)?;
        let description = format!(
            "{} bytes of heap while all sleep ({}), and {} with stock ({}); the peaks are {} and {}",
            our_rest.heap(),
            listed(our_rest),
            stock_rest.heap(),
            listed(stock_rest),
            ours.peak_heap,
            stock.peak_heap
        );
        Some(Breach { excess, description })
    });
    breaches.max_by_key(|breach| breach.excess)
}

/// The fewest bytes of live frames that would justify the blocks.
fn least_alive(rest: &Rest) -> u64 {
    let least = |size: u64| size.saturating_sub(BLOCK_SLACK).min((size * 4).div_ceil(5));
    rest.blocks.iter().map(|blocks| blocks.count * least(blocks.size)).sum()
}

fn listed(rest: &Rest) -> String {
    let blocks: Vec<_> =
        rest.blocks.iter().map(|blocks| format!("{} x {}", blocks.count, blocks.size)).collect();
    if blocks.is_empty() { "no block".into() } else { blocks.join(", ") }
}

pub fn stack(course: &Course, ours: &Usage, stock: &Usage) -> Option<Breach> {
    let Course { functions, nesting, .. } = *course;
    let allowed =
        stock.deepest_stack + functions * FUNCTION_BUDGET + nesting * (REPEATED_BUDGET + CALL_NOISE);
    let excess = ours.deepest_stack.checked_sub(allowed).filter(|&excess| excess > 0)?;
    let description = format!(
        "{} bytes of stack, and {} with stock; {functions} functions and {nesting} nested calls allow {allowed}",
        ours.deepest_stack, stock.deepest_stack
    );
    Some(Breach { excess, description })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resources::usage::Blocks;

    /// Takes pairs of a count and a size.
    fn rest(blocks: &[(u64, u64)]) -> Rest {
        Rest { driver_stack: 0, blocks: blocks.iter().map(|&(count, size)| Blocks { count, size }).collect() }
    }

    /// Takes for each rest whether it is bounded, what we hold, and what stock holds.
    fn excess_over(rests: &[(bool, Rest, Rest)]) -> Option<u64> {
        let course = Course { rests: rests.iter().map(|rest| rest.0).collect(), ..Course::default() };
        let ours = Usage { rests: rests.iter().map(|rest| rest.1.clone()).collect(), ..Usage::default() };
        let stock = Usage { rests: rests.iter().map(|rest| rest.2.clone()).collect(), ..Usage::default() };
        heap(&course, &ours, &stock).map(|breach| breach.excess)
    }

    fn heap_excess(ours: &[(u64, u64)], stock: &[(u64, u64)]) -> Option<u64> {
        excess_over(&[(true, rest(ours), rest(stock))])
    }

    fn stack_excess(functions: u64, nesting: u64, ours: u64, stock: u64) -> Option<u64> {
        let usage = |deepest_stack| Usage { deepest_stack, ..Usage::default() };
        let course = Course { functions, nesting, rests: Vec::new() };
        stack(&course, &usage(ours), &usage(stock)).map(|breach| breach.excess)
    }

    #[test]
    fn a_small_block_may_grow_by_256_bytes() {
        assert_eq!(heap_excess(&[(100, 320)], &[(100, 64)]), None);
        assert_eq!(heap_excess(&[(100, 321)], &[(100, 64)]), Some(100));
    }

    #[test]
    fn a_large_block_may_grow_by_a_quarter_and_no_more() {
        assert_eq!(heap_excess(&[(1, 5000)], &[(1, 4000)]), None);
        assert_eq!(heap_excess(&[(1, 5001)], &[(1, 4000)]), Some(1));
    }

    #[test]
    fn a_block_has_one_allowance_however_many_children_it_holds() {
        assert_eq!(heap_excess(&[(1, 656)], &[(4, 100)]), None);
        assert_eq!(heap_excess(&[(1, 657)], &[(4, 100)]), Some(1));
    }

    #[test]
    fn a_frame_that_only_stock_puts_on_the_stack_is_no_breach() {
        let stock = Rest { driver_stack: 8000, blocks: Vec::new() };
        assert_eq!(excess_over(&[(true, rest(&[(1, 8000)]), stock)]), None);
    }

    #[test]
    fn the_worst_bounded_rest_counts() {
        let at = |is_bounded, size| (is_bounded, rest(&[(1, size)]), rest(&[(1, 44)]));
        assert_eq!(excess_over(&[at(false, 30000)]), None);
        assert_eq!(excess_over(&[at(true, 400), at(false, 30000), at(true, 500), at(true, 44)]), Some(200));
    }

    #[test]
    fn the_peak_alone_is_no_breach() {
        let ours = Usage { peak_heap: 1 << 20, ..Usage::default() };
        assert_eq!(heap(&Course::default(), &ours, &Usage::default()), None);
    }

    #[test]
    fn each_function_has_one_large_budget() {
        assert_eq!(stack_excess(2, 0, 9000 + 65536, 9000), None);
        assert_eq!(stack_excess(2, 0, 9000 + 65537, 9000), Some(1));
        assert_eq!(stack_excess(2, 0, 100, 1 << 20), None);
    }

    #[test]
    fn each_nested_call_has_a_small_budget() {
        assert_eq!(stack_excess(1, 1000, 32768 + 1000 * 700, 1000 * 60), None);
        assert_eq!(stack_excess(1, 1000, 32768 + 1000 * 701, 1000 * 60), Some(1000));
    }
}
