//! What a run took of the heap and the native stack, as `cpp/meter.hpp` prints it.

use anyhow::{Context, Result, bail};

/// Starts each line of the meter.
pub const PREFIX: &str = "usage ";

/// All sizes are in bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub peak_heap: u64,
    /// Of any one thread.
    pub deepest_stack: u64,
    pub rests: Vec<Rest>,
}

/// A moment at which the driver runs and every coroutine is suspended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rest {
    pub driver_stack: u64,
    pub blocks: Vec<Blocks>,
}

/// The live blocks of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocks {
    pub count: u64,
    pub size: u64,
}

impl Rest {
    pub fn heap(&self) -> u64 {
        self.blocks.iter().map(|blocks| blocks.count * blocks.size).sum()
    }
}

/// Reads the usage of each run from what one case printed.
pub fn parse(output: &str) -> Result<Vec<Usage>> {
    let (mut runs, mut rests) = (Vec::new(), Vec::new());
    for line in output.lines().filter_map(|line| line.strip_prefix(PREFIX)) {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["rest", stack, ref blocks @ ..] => rests.push(Rest {
                driver_stack: stack.parse()?,
                blocks: blocks.iter().copied().map(parse_blocks).collect::<Result<_>>()?,
            }),
            ["run", heap, stack] => runs.push(Usage {
                peak_heap: heap.parse()?,
                deepest_stack: stack.parse()?,
                rests: std::mem::take(&mut rests),
            }),
            _ => bail!("the meter printed `{line}`"),
        }
    }
    Ok(runs)
}

fn parse_blocks(word: &str) -> Result<Blocks> {
    let (count, size) = word.split_once('*').with_context(|| format!("the meter printed `{word}`"))?;
    Ok(Blocks { count: count.parse()?, size: size.parse()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rests_belong_to_the_run_that_follows_them() {
        let runs =
            parse("usage rest 96 2*48 1*4000\ninput 3\nusage rest 80\nusage run 5000 9000\nusage run 0 8\n");
        let blocks = vec![Blocks { count: 2, size: 48 }, Blocks { count: 1, size: 4000 }];
        let rests = vec![Rest { driver_stack: 96, blocks }, Rest { driver_stack: 80, blocks: Vec::new() }];
        assert_eq!(rests[0].heap(), 4096);
        let first = Usage { peak_heap: 5000, deepest_stack: 9000, rests };
        assert_eq!(runs.unwrap(), [first, Usage { deepest_stack: 8, ..Usage::default() }]);
    }

    #[test]
    fn a_garbled_line_is_an_error() {
        for line in ["usage run 1", "usage rest 1 48", "usage rest x", "usage peak 1 2"] {
            assert!(parse(line).is_err(), "{line}");
        }
    }
}
