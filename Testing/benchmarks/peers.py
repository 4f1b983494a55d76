"""What someone with labelled scans and no GPU would otherwise run: registration, and multi-atlas voting on top of it.

Each registration takes SimpleITK images and returns the moving images on the fixed one's grid.
"""

import io
import tempfile

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from appearance_models.imaging.pyramid import Pyramid
from appearance_models.imaging.segmentation import Segmentation
from appearance_models.imaging.sitk_images import array_of, to_image
from appearance_models.imaging.volume import Volume


def images_of(case):
    """A case's scan without its padding, which only slows the peers down, and its label map on the same grid."""
    scan, segmentation = case.load()
    scan = Pyramid.of(scan).scan.reoriented()
    labels = Segmentation(segmentation.segments, scan.grid).label_map()
    return to_image(Volume(scan.array.astype(np.float32) - scan.array.min(), scan.grid)), to_image(labels)


def ants_registration(fixed, moving, labels, deformable):
    """ANTs with its own defaults: 'Affine' or 'SyN' (which starts with that affine), on mutual information."""
    import ants

    def converted(image):
        direction = np.reshape(image.GetDirection(), (3, 3))
        return ants.from_numpy(array_of(image).T.astype(np.float32), image.GetOrigin(), image.GetSpacing(), direction)

    target = converted(fixed)
    with tempfile.TemporaryDirectory() as folder:
        kind = "SyN" if deformable else "Affine"
        result = ants.registration(target, converted(moving), kind, outprefix=f"{folder}/", random_seed=1)
        carried = ants.apply_transforms(target, converted(labels), result["fwdtransforms"], "genericLabel")
    return result["warpedmovout"].numpy().T, carried.numpy().T


def greedy_registration(fixed, moving, labels, deformable):
    """greedy on local correlation, with the window of its documentation and a brief last level."""
    from picsl_greedy import Greedy3D

    greedy, common = Greedy3D(), f"-V 0 -threads {sitk.ProcessObject.GetGlobalDefaultNumberOfThreads()}"
    metric = "-i fixed moving -m NCC 2x2x2"
    images = {"fixed": fixed, "moving": moving, "labels": labels}
    inputs = {name: sitk.Cast(image, sitk.sitkFloat64) for name, image in images.items()}
    start = f"{common} -a -dof 12 -ia-image-centers {metric} -n 100x50x0 -o affine"
    greedy.execute(start, out=io.StringIO(), affine=None, **inputs)
    if deformable:
        greedy.execute(f"{common} {metric} -n 100x50x10 -it affine -o warp", warp=None)
    chain = "warp affine" if deformable else "affine"
    reslice = f"{common} -rf fixed -rm moving warped -ri NN -rm labels carried -r {chain}"
    greedy.execute(reslice, warped=None, carried=None)
    return sitk.GetArrayFromImage(greedy["warped"]), sitk.GetArrayFromImage(greedy["carried"])


def simpleitk_registration(fixed, moving, labels, deformable):
    """Affine only: three levels, with mutual information on a 1% sample of the voxels."""
    assert not deformable
    method = sitk.ImageRegistrationMethod()
    method.SetMetricAsMattesMutualInformation(50)
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentage(0.01, seed=1)
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsGradientDescent(1.0, 100, convergenceMinimumValue=1e-6, convergenceWindowSize=10)
    method.SetOptimizerScalesFromPhysicalShift()
    method.SetShrinkFactorsPerLevel([4, 2, 1])
    method.SetSmoothingSigmasPerLevel([2, 1, 0])
    method.SetInitialTransform(sitk.CenteredTransformInitializer(fixed, moving, sitk.AffineTransform(3)))
    transform = method.Execute(fixed, moving)
    return None, sitk.GetArrayFromImage(sitk.Resample(labels, fixed, transform, sitk.sitkNearestNeighbor))


def voted_labels(registration, fixed, atlases):
    """A label array on the fixed grid: each atlas votes by how well it matches round each voxel."""

    def standardised(array):
        return (array - array.mean()) / array.std()

    target, votes = standardised(array_of(fixed)), {}
    for moving, labels in atlases:
        warped, carried = registration(fixed, moving, labels, deformable=True)
        difference = standardised(warped) - target
        difference -= ndimage.uniform_filter(difference, 11)
        weights = (ndimage.uniform_filter(difference**2, 5) + 1e-3) ** -2
        for value in np.unique(carried):
            votes[int(value)] = votes.get(int(value), 0) + weights * (carried == value)
    return np.array(list(votes))[np.argmax(list(votes.values()), axis=0)]
