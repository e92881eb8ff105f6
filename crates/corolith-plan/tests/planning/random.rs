//! Random structured coroutines in which every value is defined before it is used.

use corolith_plan::*;
use fastrand::Rng;

pub fn coroutine(seed: u64) -> Coroutine {
    let mut coroutine = Coroutine::default();
    coroutine.fields.push(Field {
        extent: Extent { size: 16, align: 8 },
        offset: Some(0),
        essential_at: None,
    });
    let index = coroutine.fields.push(Field {
        extent: Extent { size: 1, align: 1 },
        offset: None,
        essential_at: None,
    });
    let block = coroutine.blocks.push(Block::default());
    let mut generator =
        Generator { coroutine, random: Rng::with_seed(seed), block, values: vec![], locals: vec![] };
    generator.scope(4);
    let Generator { mut coroutine, mut random, .. } = generator;
    let suspends = coroutine.blocks.iter().filter(|(_, block)| block.kind == BlockKind::Suspended);
    let chosen = suspends.map(|(id, _)| id).filter(|_| random.u8(..4) == 0).collect();
    coroutine.fields[index].essential_at = random.bool().then_some(chosen);
    coroutine
}

struct Generator {
    coroutine: Coroutine,
    random: Rng,
    block: BlockId,
    values: Vec<ValueId>,
    locals: Vec<LocalId>,
}

impl Generator {
    fn scope(&mut self, depth: u32) {
        let (values, locals) = (self.values.len(), self.locals.len());
        for _ in 0..self.random.usize(2..10) {
            self.statement(depth);
        }
        self.values.truncate(values);
        for local in self.locals.split_off(locals) {
            self.event(Event::End(local));
        }
    }

    fn statement(&mut self, depth: u32) {
        match self.random.u8(..if depth == 0 { 12 } else { 16 }) {
            0..3 => self.define(),
            3..6 => self.use_value(),
            6 => self.declare(),
            7..10 => self.touch(),
            10 | 11 => self.suspend(),
            12 | 13 => self.scope(depth - 1),
            14 => {
                let skipping = self.block;
                self.advance(BlockKind::Running);
                self.scope(depth - 1);
                let join = self.advance(BlockKind::Running);
                self.coroutine.blocks[skipping].successors.push(join);
            }
            _ => {
                let header = self.advance(BlockKind::Running);
                self.scope(depth - 1);
                self.coroutine.blocks[self.block].successors.push(header);
                self.advance(BlockKind::Running);
            }
        }
    }

    fn event(&mut self, event: Event) {
        self.coroutine.blocks[self.block].events.push(event);
    }

    fn advance(&mut self, kind: BlockKind) -> BlockId {
        let next = self.coroutine.blocks.push(Block { kind, calls: self.random.bool(), ..Block::default() });
        self.coroutine.blocks[self.block].successors.push(next);
        self.block = next;
        next
    }

    fn extent(&mut self, most_elements: u64) -> Extent {
        let align = 1 << self.random.u32(..4);
        Extent { size: align * self.random.u64(1..=most_elements), align }
    }

    fn some_values(&mut self) -> Vec<ValueId> {
        let count = self.random.usize(..3);
        self.random.choose_multiple(self.values.iter().copied(), count)
    }

    fn define(&mut self) {
        let recipe = self.random.bool().then(|| self.some_values());
        for &operand in recipe.iter().flatten() {
            self.event(Event::Use(operand));
        }
        let points_into = self.random.choice(&self.locals).filter(|_| self.random.u8(..6) == 0);
        let points_into = points_into.into_iter().copied().collect();
        let extent = self.extent(1);
        let narrow = (extent.size > 1 && self.random.u8(..4) == 0).then_some(Extent { size: 1, align: 1 });
        let numbers = self.random.choice(&self.locals).copied().filter(|_| recipe == Some(Vec::new()));
        let value = Value { extent, narrow, recipe, numbers, copies: self.some_values(), points_into };
        let value = self.coroutine.values.push(value);
        self.values.push(value);
        self.event(Event::Define(value));
    }

    fn use_value(&mut self) {
        for value in self.some_values() {
            self.event(Event::Use(value));
        }
    }

    fn declare(&mut self) {
        let residence = match self.random.u8(..10) {
            0 => Residence::Stack,
            1 => Residence::Callee,
            2 => Residence::Frame,
            _ => Residence::Anywhere,
        };
        let (extent, exposed) = (self.extent(5), self.random.u8(..4) != 0);
        let charge = match self.random.u8(..10) {
            0 => Charge::Always,
            1 => Charge::Never,
            _ => Charge::ByEvents,
        };
        let local = Local { extent, residence, exposed, charge };
        let local = self.coroutine.locals.push(local);
        self.locals.push(local);
        self.event(Event::Start(local));
    }

    fn touch(&mut self) {
        let Some(&local) = self.random.choice(&self.locals) else { return };
        let event = match self.random.u8(..4) {
            0 => Event::Overwrite(local),
            1 if self.coroutine.locals[local].exposed => Event::Capture(local),
            _ => Event::Access(local),
        };
        self.event(event);
    }

    /// An await that may be ready, may call off its suspend, and may end in destruction.
    fn suspend(&mut self) {
        let mut shortcuts = vec![self.block];
        let publisher = self.advance(BlockKind::Running);
        shortcuts.push(self.advance(BlockKind::Sealed));
        self.use_value();
        shortcuts.retain(|_| self.random.u8(..3) == 0);
        self.advance(BlockKind::Sealed);
        if shortcuts.is_empty() && self.random.u8(..4) == 0 {
            self.define();
        }
        let suspended = self.advance(BlockKind::Suspended);
        self.coroutine.blocks[publisher].publishes = Some(suspended);

        self.advance(BlockKind::Running);
        self.touch();
        self.advance(BlockKind::Sealed);
        self.use_value();
        if self.random.u8(..8) == 0 {
            self.touch();
        }

        self.block = suspended;
        self.advance(BlockKind::Running);
        let ready = self.advance(BlockKind::Running);
        for block in shortcuts {
            self.coroutine.blocks[block].successors.push(ready);
        }
    }
}
