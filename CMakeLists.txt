cmake_minimum_required(VERSION 3.28.0...3.28.0 FATAL_ERROR)

project(AppearanceModels)

# The extensions index reads each address as one literal string. For OWNER, see docs/publishing.md.
set(EXTENSION_HOMEPAGE "https://github.com/OWNER/SlicerAppearanceModels")
set(EXTENSION_ICONURL "https://raw.githubusercontent.com/OWNER/SlicerAppearanceModels/main/Resources/Icons/AppearanceModels.png")
set(EXTENSION_SCREENSHOTURLS "https://raw.githubusercontent.com/OWNER/SlicerAppearanceModels/main/Resources/Screenshots/overview.png")
set(EXTENSION_CATEGORY "Segmentation")
set(EXTENSION_CONTRIBUTORS "AppearanceModels contributors")
set(EXTENSION_DESCRIPTION "Learns a structure from a few of your own labelled scans, on an ordinary computer with nothing else to install. It then segments new scans in seconds, and shows where any segmentation of that structure looks wrong.")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_LICENSE_FILE "${CMAKE_CURRENT_SOURCE_DIR}/LICENSE.txt")
set(EXTENSION_README_FILE "${CMAKE_CURRENT_SOURCE_DIR}/README.md")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(AppearanceModels)
add_subdirectory(MultimodalAppearance)
add_subdirectory(PartsGeometryInit)

# Unlike Slicer_INSTALL_SHARE_DIR, this folder lies within the part of the bundle that a macOS package keeps.
install(FILES LICENSE.txt DESTINATION ${Slicer_INSTALL_THIRDPARTY_SHARE_DIR}/${PROJECT_NAME} COMPONENT RuntimeLibraries)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
