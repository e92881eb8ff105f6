//! Finds the frames that calls name. A name is not enough, since static coroutines may share one.

use std::collections::HashMap;

use corolith_report::Location;

use super::survey::{CallSite, Frame};

/// Its answers are indices of frames.
pub struct Directory<'a> {
    frames: &'a [Frame],
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Directory<'a> {
    pub fn of(frames: &'a [Frame]) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (index, frame) in frames.iter().enumerate() {
            by_name.entry(frame.coroutine.name.as_str()).or_default().push(index);
        }
        Self { frames, by_name }
    }

    pub fn callee(&self, site: &CallSite) -> Option<usize> {
        self.find(&site.call.callee, site.callee_location.as_ref(), &site.input)
    }

    /// The calls of each frame.
    pub fn calls(&self, sites: &'a [CallSite]) -> Vec<Vec<&'a CallSite>> {
        let mut calls = vec![Vec::new(); self.frames.len()];
        for site in sites {
            self.callee(site).into_iter().for_each(|callee| calls[callee].push(site));
        }
        calls
    }

    /// The coroutine `name` that `place` is in: of several in its file, the last that begins before it.
    pub fn find(&self, name: &str, place: Option<&Location>, input: &str) -> Option<usize> {
        let fit = |&index: &usize| {
            let frame = &self.frames[index];
            let line = match frame.coroutine.location.as_ref().zip(place) {
                Some((own, place)) if own.file != place.file => return None,
                Some((own, place)) => Some(own.line).filter(|&line| line <= place.line),
                None => None,
            };
            Some((line, frame.input == input, index))
        };
        self.by_name.get(name)?.iter().filter_map(fit).max().map(|(_, _, index)| index)
    }
}
