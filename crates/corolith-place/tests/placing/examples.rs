//! Straight-line creators, and the homes that their children must get.

use crate::random::BOUNDS;
use corolith_place::*;

/// `code` is a list of words: a letter and a size make a child, `~` and its letter destroy it, `sleep` and `await`
/// suspend, and `!` before a make has the front end vouch for a life that is not known.
fn creator(code: &str) -> Creator<usize> {
    let words: Vec<_> = code.split(' ').chain(["return"]).collect();
    let events = |start: usize, name: &str| {
        let event = |(point, &word): (usize, &&str)| match word {
            "sleep" | "await" => Some((point, Event::Suspend)),
            "return" => Some((point, Event::Return)),
            _ if word.starts_with('~') => (word[1..] == *name).then_some((point, Event::Destroy)),
            _ => Some((point, Event::Make)),
        };
        vec![Node {
            events: words.iter().enumerate().skip(start).filter_map(event).collect(),
            successors: Vec::new(),
        }]
    };
    let child = |(point, word): (usize, &&str)| {
        let (is_vouched, word) = (word.starts_with('!'), word.trim_start_matches('!'));
        let size = word[1..].parse().ok()?;
        let life = (!is_vouched).then(|| events(point + 1, &word[..1]));
        Some((
            point,
            Child {
                size,
                embedded: 0,
                doubtful: Set::default(),
                slack: 0,
                life,
                reach: Reach::Unknown,
                has_clear_ends: true,
                is_vouched,
                is_in_loop: false,
            },
        ))
    };
    Creator {
        children: words.iter().enumerate().filter_map(child).collect(),
        sleeps: (0..words.len()).filter(|&point| words[point] == "sleep").collect(),
        route: events(0, ""),
        own_size: 32,
        embedded: 0,
        slack: 0,
        bounds: BOUNDS,
    }
}

/// One letter for each child: stack, parent or heap.
fn homes(creator: &Creator<usize>) -> String {
    let letter = |home: &Home<usize>| match home {
        Home::Stack => 's',
        Home::Parent => 'p',
        Home::Heap(_) => 'h',
    };
    place(creator).homes.values().map(letter).collect()
}

#[test]
fn children_in_turn_share_bytes() {
    let creator = creator("a4000 sleep ~a b4000 sleep ~b c4000 sleep ~c");
    assert_eq!((homes(&creator), place(&creator).embedded), ("ppp".into(), 4000));
}

#[test]
fn a_parent_does_not_sleep_on_a_large_dead_child() {
    let creator = creator("a3000 sleep ~a b100 sleep ~b sleep");
    assert_eq!(homes(&creator), "hp");
    assert_eq!(place(&creator).homes[0], Home::Heap(Reason::SlackAtSleep.at(6)));
}

#[test]
fn a_child_that_never_sleeps_leaves_no_slack() {
    assert_eq!(homes(&creator("a100 await ~a b3000 sleep ~b")), "pp");
}

#[test]
fn slack_adds_up_over_levels() {
    let mut creator = creator("a1000 sleep ~a b800 sleep ~b");
    assert_eq!((homes(&creator), place(&creator).slack), ("pp".into(), 200));
    creator.children[1].slack = 100;
    assert!(homes(&creator).starts_with('h'));
}

#[test]
fn a_child_that_may_be_skipped_is_slack() {
    let mut creator = creator("a1000 sleep ~a");
    assert_eq!(homes(&creator), "p");
    creator.route.insert(0, Node { events: Vec::new(), successors: vec![1, 2] });
    creator.route.push(Node { events: vec![(3, Event::Return)], successors: Vec::new() });
    assert_eq!(place(&creator).homes[0], Home::Heap(Reason::SlackIfSkipped.at(None)));
}

#[test]
fn the_stack_holds_what_is_alive_at_once() {
    assert_eq!(homes(&creator("a400 ~a b400 c400 ~c ~b")), "ssh");
}

#[test]
fn only_the_first_large_vouched_child_has_bytes_of_its_own() {
    assert_eq!(homes(&creator("!a4000 sleep !b4000 sleep !c200 sleep")), "php");
}

#[test]
fn a_child_that_may_be_dead_at_a_sleep_is_slack_there() {
    let mut creator = creator("a1000 sleep sleep ~a");
    creator.children[0].doubtful.insert(2);
    assert_eq!(place(&creator).homes[0], Home::Heap(Reason::SlackAtSleep.at(2)));
}

#[test]
fn an_idle_parent_holds_no_large_child() {
    assert_eq!(homes(&creator("a3000 b3000 sleep ~b ~a")), "ph");
    assert_eq!(place(&creator("a30000 sleep ~a")).homes[0], Home::Heap(Reason::IdleLimit.at(None)));
}

#[test]
fn a_later_placement_exempts_no_further_vouched_child() {
    let creator = Creator { embedded: 4000, ..creator("!a4000 sleep !b800 sleep") };
    assert_eq!(homes(&creator), "hh");
}
