"""The largest input that is accepted. Anything past these is refused before allocating."""

EXPERIMENT_BYTES = 1_000_000
TABLE_BYTES = 5_000_000
TABLE_ROWS = 50_000
TABLE_CELLS = 5_000_000
JOINED_COLUMNS = 32
WORKBOOK_BYTES = 25_000_000  # unpacked
TABLE_TOKENS = 5_000_000
TEXT_BYTES = 12_000_000
START_BYTES = 200_000_000  # of a safetensors file that a model starts from
RULE_CHARACTERS = 200
PICTURE_BYTES = 30_000_000
PICTURE_PIXELS = 80_000_000
PIXEL_TABLE_BYTES = 150_000_000  # with separated cells; in other formats, as `TEXT_BYTES`
FOLDER_FILES = 200_000
OWN_PICTURES = 10_000  # of more, a sample is taken
OWN_PICTURE_NUMBERS = 8_500_000  # likewise. Written as text, they stay within `TEXT_BYTES`.
OWN_PICTURE_SIDE = 32
OWN_PICTURE_CLASSES = 256
PDF_BYTES = 200_000_000
FORMULA_CHARACTERS = 500
SLIDE_CHARACTERS = 2000  # of one text on a screen, which is more than any screen holds

MODELS = 8
LAYERS = 32
FROZEN_NAMES = 500
LORA_RANK = 256
LENGTH = 1024
PATCH = 64
WIDTH = 1024
HIDDEN = 8192
VOCABULARY = 4096
RULE_ANSWERS = 256
DRAWN_VOCABULARY = 256  # of a larger one, pictures show only the first so many entries
DRAWN_UNITS = 256  # likewise, of the rows and columns of a pretrained MLP's matrices
TOUCHED_PARAMETERS = 1_000_000
TOUCHED_WEIGHT = 1000
READABLE_UNITS = 40

BATCH = 4096
STEPS = 1_000_000
SEEDS = 32
EXAMPLES = 20_000
EXAMPLE_TOKENS = 1_000_000
SAMPLES = 1000
WRITTEN_TOKENS = 10_000
PROMPT_CHARACTERS = 2000
PRETRAINED_PARAMETERS = 400 * 10**6
# With its optimiser, snapshots and checkpoints, a run holds each of these about 20 times.
PRETRAINED_TRAINABLE = 25 * 10**6
PRETRAINED_WIDTH = 2048
PRETRAINED_BLOCKS = 48
PRETRAINED_VOCABULARY = 160_000
PRETRAINED_PICTURE = 512  # pixels along each side
PRETRAINED_EXAMPLE = 128  # tokens, in the maps; writing and Python go up to `LENGTH`
LENS_NUMBERS = 250 * 10**6  # a gigabyte

VARIANTS = 8
TEST_SETS = 8
CLASS_SLIDES = 1000
CLASS_ARCHIVE_BYTES = 10**9  # packed or unpacked

HAND_IN_FILES = 5000  # in one folder or archive, with all that is inside it
HAND_IN_BYTES = 100 * 10**6  # of a recording, or of an archive within an archive
CLASS_BYTES = 2 * 10**9  # of a class's archive, and of all that is unpacked from it
ARCHIVE_DEPTH = 3

RUN_BYTES = 4 * 10**9
EXPERIMENT_MEMORY_BYTES = 8 * 10**9
