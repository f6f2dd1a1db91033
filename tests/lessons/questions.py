"""A small lesson with a question of each kind."""

LESSON = """
title = "Can a kernel of 3 look 3 back?"
task = { kind = "shift", distance = 3, length = 8 }
training = { steps = 60, learning_rate = 2e-2, seeds = 2 }

[[models]]
name = "Narrow"
width = 16
layers = [{ kind = "conv", kernel = 3, causal = true }]

[[models]]
name = "Wide"
width = 16
layers = [{ kind = "conv", kernel = 4, causal = true }]

[lesson]
takeaway = "A kernel of 3 reaches only 2 back."
figures = { narrow = { model = "Narrow" }, wide = { model = "Wide" } }
claims = [{ text = "Wide gets {wide}.", figure = "wide", minus = "narrow", at_least = 0.5 }]
scenes = [
  { title = "The task", show = "example", step = 0 },
  { title = "One short", show = "chart", pace = "full", claims = [0] },
]

# Asked first, since it is the easiest.
[[lesson.questions]]
title = "Why does Narrow fail?"
see = "One short"
claims = [0]
options = [
  { text = "It needs more steps", why = "It stays at {narrow}." },  # the usual guess
  { text = "It cannot see the answer", right = true, why = "A kernel counts its own position." },
  { text = "The task is random", why = "There is a rule.", see = "The task" },
]

[[lesson.questions]]
title = "Who does better?"
pick = "highest"
see = "One short"
options = [
  { text = "Narrow", figure = "narrow", why = "It gets {narrow}." },
  { text = "Wide", figure = "wide", why = "It gets {wide}." },
]

[[lesson.questions]]
title = "Make Narrow learn it"
see = "One short"
show = "chart"
models = ["Narrow"]
knobs = [
  { path = "training.steps", values = [60, 80] },
  { path = "models.Narrow.layers.0.kernel", values = [2, 3, 4] },
]
goals = [{ text = "Narrow gets {narrow}.", figure = "narrow", at_least = 0.9 }]
solution = { "models.Narrow.layers.0.kernel" = 4 }
why = "Time cannot make up for reach."
"""

# None of these activities trains anything of its own.
MEASURING = """
task = { kind = "text", corpus = "names", examples = 200 }
training = { steps = 40, learning_rate = 2e-2, seeds = 1 }

[[models]]
name = "Tiny"
width = 16
layers = [{ kind = "attention", heads = 2, causal = true }]

[lesson]
figures = { size = { measure = "parameters" } }
claims = [{ text = "It has {size}.", figure = "size", at_least = 1 }]

[[lesson.questions]]
title = "Make it write many names"
show = "writing"
knobs = [{ path = "temperature", values = [0, 1] }]
figures = { differ = { measure = "variety" } }
goals = [{ text = "{differ} differ.", figure = "differ", at_least = 0.5 }]
solution = { temperature = 1 }

[[lesson.questions]]
title = "Make it keep much"
show = [{ kind = "bars", figures = { Kept = "kept" } }]
knobs = [{ path = "length", values = [10, 1000] }]
figures = { kept = { measure = "kept" } }
goals = [{ text = "It keeps {kept}.", figure = "kept", at_least = 32_000 }]
solution = { length = 1000 }
"""

ATTENDING = """
task = { kind = "lookup", pairs = 2, keys = 3 }
training = { steps = 100, learning_rate = 2e-2, seeds = 1 }

[[models]]
name = "Two heads"
width = 16
layers = [{ kind = "attention", heads = 2 }]

[lesson]
takeaway = "It looks up."

[[lesson.questions]]
title = "Make it answer 7"
see = "Take this home"
show = "answers"
example = "a=1 c=3 c? a?"
knobs = [{ path = "example", without = ["a=7"] }]
figures = { odds = { measure = "probability", answer = "7" } }
goals = [{ text = "Its first answer is 7 with {odds}.", figure = "odds", at_least = 0.6 }]
solution = { example = "a=1 c=7 c? a?" }
"""
