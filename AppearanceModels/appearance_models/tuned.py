"""The constants that decide results, and how each was chosen. Users' choices are `Settings` instead.

paper      the papers, or their authors' programs, give the value
derived    it follows from an argument, which the comment gives
compared   other values were tried on the benchmarks' ``train/`` folders, and did no better
judgement  it was set by looking at results on those folders, with no systematic search

What gives a stored network its meaning is kept with it, in `VoxelFeatures` and `BoundaryFeatures`. The rest applies to
old models too, and ``Testing/stored_models`` notices a change to their results.
"""

# Registration
INTENSITY_WEIGHT = 0.25  # judgement: of a standard deviation of intensity, against a label's edge
REGISTRATION_WINDOW = 2.0  # judgement: the window's standard deviation, in voxels of the level
REGISTRATION_DAMPING = 0.15  # judgement: relative to the template's mean squared gradient
REGISTRATION_DIFFUSION = 0.25  # judgement: the share of the displacement's finest detail that each step gives up
UNUSUAL_POSE_ERROR = 0.6  # judgement: a training case is turned only if that leaves this share of the error
UNUSUAL_POSE_COST = 0.8  # judgement: the same for one surface, whose brightness helps to decide
SURFACE_STIFFNESS = 2e-3  # judgement: the penalty on a surface's local deformation

# Parts
FLAT_WINDOW = 0.04  # judgement: a window with less than this share of the image's standard deviation is flat
WEAKEST_PEAK = 0.2  # judgement: a peak of lower correlation is no candidate
POSE_TILT, POSE_ZOOM = 0.20943951, 0.08  # judgement: the standard deviations (12 degrees, 8%) that geometry allows
SCORE_SCALE = 0.05  # judgement: the drop in correlation that makes a candidate e times less probable
UNSEEN_PART, UNSEEN_ARC = -5.0, -3.0  # judgement: log probabilities, against a usual sighting and the mean offset

# Appearance models
SHAPE_MODES = 100  # compared: large cohorts gain up to about 80
TEXTURE_MODES = 10  # judgement
COUPLING = 0.7  # judgement: how far the correlation of shape and texture is believed; few cases overstate it
SAMPLE_EVIDENCE = 0.05  # judgement: what one sample counts for, since its neighbours are not independent of it
STEP_SIZES = (1.3, 0.5)  # judgement: the multiples of the predicted step that are tried in turn
HUBER_LIMIT = 2.0  # judgement: standard deviations beyond which a residual pulls no harder

# Segmenting
CLASSIFIER_DECAY = 0.25  # compared: with less, the networks learn each tracer's slips by heart
INSIDE = 0.45  # derived: Dice is highest when a voxel counts from half the expected Dice upwards
ABSENT = 0.62  # compared: of the usual detection score; other body parts reach about half of it
USUAL, HOPELESS = 2.5, 6.5  # judgement: spreads below the median at which trust starts to fall, and is gone
LEAST_SPREAD = 0.035  # judgement: few cases can agree by chance
OTHER_POSE_HANDICAP = 0.04  # judgement: how much better another orientation must look than the scan's own
MIRROR_FROM = 1.0  # judgement: spreads below the median from which the mirror is tried; mirrored abdomens are at 1.8
MIRROR_MARGIN = 0.1  # judgement: mirroring costs an abdomen 0.2 of its similarity or more, and a head about 0.01

# Priors
STEPS_IN_RADIUS = 70  # paper: this gives its 1 mm on a liver
EM_TOLERANCE = 1e-3  # compared: a tighter one gave no higher likelihood, and cost a quarter more time
VARIANCE_FLOOR = 1e-4  # judgement: of the profiles' mean variance; it keeps constant air from collapsing a mode
OSI_FLOOR, OSI_LEAP, OSI_RISE = 0.007, 3.8, 1.1  # compared: they recover planted modes, and the paper's on a liver
LIKELIHOOD_DROP = 0.02  # paper: Dang's, for each profile

# Inspection
TOLERANCE = 3  # judgement: a boundary that is more natural steps than this from the true one is wrong
POOLING_GAIN = 1.5  # judgement: neighbours that agree are surer together than each is alone
REGION_RIM, REGION_CORE = 0.12, 0.2  # judgement: the suspicion of all of a region's vertices, and of its worst
MOVE_FROM, MOVE_FREELY = 0.45, 0.75  # judgement: the suspicion at which repair starts, and at which it is whole
BOLDNESS = 1.2  # judgement: an expected distance falls short of the true one
