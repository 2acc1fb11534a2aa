//! Tabu search for a heavy set of vertices with no edge among them.

use mathstation_verifiers::vectors::vectorized;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// Steps without a gain after which a run starts again, per member of its best set.
const PATIENCE: usize = 40;

/// Vertex v has the neighbours `neighbours[starts[v]..starts[v + 1]]`, and is not one of them.
pub struct Graph<'a> {
    pub starts: &'a [i32],
    pub neighbours: &'a [i32],
    pub weights: &'a [i32],
}

impl Graph<'_> {
    fn around(&self, vertex: usize) -> impl Iterator<Item = usize> {
        let range = self.starts[vertex] as usize..self.starts[vertex + 1] as usize;
        self.neighbours[range].iter().map(|&neighbour| neighbour as usize)
    }
}

struct State<'a> {
    graph: &'a Graph<'a>,
    chosen: Vec<bool>,
    /// What the set gains by taking a vertex and dropping its neighbours.
    gains: Vec<i32>,
    /// The step before which a vertex may not be taken: never, while it is chosen.
    barred: Vec<u32>,
    size: usize,
    weight: i32,
}

impl<'a> State<'a> {
    fn empty(graph: &'a Graph<'a>) -> Self {
        let order = graph.weights.len();
        let (chosen, barred) = (vec![false; order], vec![0; order]);
        Self { graph, chosen, gains: graph.weights.to_vec(), barred, size: 0, weight: 0 }
    }

    fn toggle(&mut self, vertex: usize, barred: u32) {
        let sign = if self.chosen[vertex] { -1 } else { 1 };
        let change = sign * self.graph.weights[vertex];
        self.chosen[vertex] ^= true;
        self.barred[vertex] = barred;
        self.size = self.size.wrapping_add_signed(sign as isize);
        self.weight += change;
        self.graph.around(vertex).for_each(|neighbour| self.gains[neighbour] -= change);
    }

    /// A random vertex of the greatest gain, among those that may be taken.
    #[inline(always)]
    fn best_move(&self, step: u32, ties: &mut Vec<usize>, rng: &mut SmallRng) -> Option<usize> {
        const BLOCK: usize = 64;
        let open = |(&gain, &barred): (&i32, &u32)| if barred <= step { gain } else { i32::MIN };
        let mut most = i32::MIN + 1;
        ties.clear();
        let blocks = self.gains.chunks(BLOCK).zip(self.barred.chunks(BLOCK));
        for (block, (gains, barred)) in blocks.enumerate() {
            let gains = gains.iter().zip(barred).map(open);
            let top = gains.clone().fold(i32::MIN, i32::max);
            if top > most {
                most = top;
                ties.clear();
            }
            if top == most {
                let places = gains.enumerate().filter(|entry| entry.1 == most);
                ties.extend(places.map(|entry| block * BLOCK + entry.0));
            }
        }
        (!ties.is_empty()).then(|| ties[rng.random_range(0..ties.len())])
    }
}

/// The heaviest independent set met in `steps` steps, or the first that weighs `enough`.
pub fn search(graph: &Graph, enough: i32, steps: u32, seed: u64) -> Vec<bool> {
    let (mut rng, arch) = (SmallRng::seed_from_u64(seed), pulp::Arch::new());
    let mut state = State::empty(graph);
    let (mut best, mut best_weight) = (state.chosen.clone(), 0);
    let (mut run_weight, mut idle, mut ties) = (0, 0, Vec::new());
    for step in 0..steps {
        let vertex = vectorized(
            arch,
            #[inline(always)]
            || state.best_move(step, &mut ties, &mut rng),
        );
        let Some(mut vertex) = vertex else { continue };
        // A rare blind move leaves the plateaus that the tabu list only circles.
        let blind = rng.random_range(0..graph.weights.len());
        if (state.size == 0 || rng.random_ratio(1, 200)) && !state.chosen[blind] {
            vertex = blind;
        }
        for neighbour in graph.around(vertex) {
            if state.chosen[neighbour] {
                state.toggle(neighbour, step + rng.random_range(3..12));
            }
        }
        state.toggle(vertex, u32::MAX);
        if state.weight > best_weight {
            best_weight = state.weight;
            best.copy_from_slice(&state.chosen);
            if best_weight >= enough {
                break;
            }
        }
        idle = if state.weight > run_weight { 0 } else { idle + 1 };
        run_weight = run_weight.max(state.weight);
        if idle > PATIENCE * (state.size + 10) {
            (state, run_weight) = (State::empty(graph), 0);
        }
    }
    best
}
