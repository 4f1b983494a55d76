set(MODULE_NAME MultimodalAppearance)

set(MODULE_PYTHON_SCRIPTS
  MultimodalAppearance.py
  MultimodalAppearanceLib/BoundarySection.py
  MultimodalAppearanceLib/BuildSection.py
  MultimodalAppearanceLib/FigureWindow.py
  MultimodalAppearanceLib/FiguresSection.py
  MultimodalAppearanceLib/InspectSection.py
  MultimodalAppearanceLib/Logic.py
  MultimodalAppearanceLib/Panel.py
  MultimodalAppearanceLib/TuneSection.py
  MultimodalAppearanceLib/WorkflowTest.py
  MultimodalAppearanceLib/__init__.py
  )

set(MODULE_PYTHON_RESOURCES
  Resources/Icons/MultimodalAppearance.png
  Resources/UI/MultimodalAppearanceBoundary.ui
  Resources/UI/MultimodalAppearanceBuild.ui
  Resources/UI/MultimodalAppearanceFigures.ui
  Resources/UI/MultimodalAppearanceInspect.ui
  Resources/UI/MultimodalAppearanceTune.ui
  )

slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  RESOURCES ${MODULE_PYTHON_RESOURCES}
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT ${MODULE_NAME}.py)
endif()
