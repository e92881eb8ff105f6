//! Proves that a frame is dead, or beyond anyone's reach, whenever its creator is left or makes it again.
//!
//! Each node gets the set of states, alive or dead, in which some path enters it. The graph has every path
//! that can run, so an event that is never met with the frame alive cannot happen while it is.

use crate::{Event, Graph, Point, Reason, Refusal, Set};

/// What happens while a frame is alive.
#[derive(Clone, Debug)]
pub struct Span<P> {
    pub suspends: Set<P>,
    /// The other children that are made.
    pub makes: Set<P>,
    /// Where it may be left behind, alive, by an exception or else by a jump.
    pub abandoned: Option<Refusal<P>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct States {
    alive: bool,
    dead: bool,
}

impl States {
    fn after(self, event: Event) -> States {
        match event {
            Event::Destroy => States { alive: false, dead: self.alive || self.dead },
            _ => self,
        }
    }
}

/// `made` is the point that makes the frame, and `life` begins right after it.
pub fn span<P: Point>(made: P, life: &Graph<P>) -> Result<Span<P>, Refusal<P>> {
    let mut span = Span { suspends: Set::default(), makes: Set::default(), abandoned: None };
    for (node, mut states) in life.iter().zip(on_entry(made, life)) {
        for &(point, event) in &node.events {
            match event {
                Event::Destroy if states.dead => return Err(Reason::DestroyedTwice.at(point)),
                Event::Make if point == made && states.alive => return Err(Reason::MadeAgain.at(point)),
                Event::Make if point == made => break,
                _ if !states.alive => {}
                Event::Return => return Err(Reason::Outlives.at(point)),
                Event::Make => _ = span.makes.insert(point),
                Event::Suspend => _ = span.suspends.insert(point),
                Event::Unwind => span.abandoned = Some(Reason::Unwinds.at(point)),
                Event::Jump => _ = span.abandoned.get_or_insert(Reason::Jumps.at(point)),
                Event::Destroy => {}
            }
            states = states.after(event);
        }
    }
    Ok(span)
}

fn on_entry<P: Point>(made: P, life: &Graph<P>) -> Vec<States> {
    let mut entries = vec![States::default(); life.len()];
    entries[0].alive = true;
    corolith_flow::solve([0], |node, pending| {
        // From there on the handle is that of the next frame, whose life is this graph again.
        if life[node].events.contains(&(made, Event::Make)) {
            return;
        }
        let exit = life[node].events.iter().fold(entries[node], |states, &(_, event)| states.after(event));
        for &next in &life[node].successors {
            let joined =
                States { alive: entries[next].alive || exit.alive, dead: entries[next].dead || exit.dead };
            if std::mem::replace(&mut entries[next], joined) != joined {
                pending.insert(next);
            }
        }
    });
    entries
}
