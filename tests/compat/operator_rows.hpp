#pragma once

#include <cvcuda/OpAdaptiveThreshold.h>
#include <cvcuda/OpAdvCvtColor.h>
#include <cvcuda/OpAverageBlur.h>
#include <cvcuda/OpBilateralFilter.h>
#include <cvcuda/OpBndBox.h>
#include <cvcuda/OpBoxBlur.h>
#include <cvcuda/OpBrightnessContrast.h>
#include <cvcuda/OpCenterCrop.h>
#include <cvcuda/OpChannelReorder.h>
#include <cvcuda/OpColorTwist.h>
#include <cvcuda/OpComposite.h>
#include <cvcuda/OpConv2D.h>
#include <cvcuda/OpConvertTo.h>
#include <cvcuda/OpCopyMakeBorder.h>
#include <cvcuda/OpCropFlipNormalizeReformat.h>
#include <cvcuda/OpCustomCrop.h>
#include <cvcuda/OpCvtColor.h>
#include <cvcuda/OpErase.h>
#include <cvcuda/OpFindHomography.h>
#include <cvcuda/OpFlip.h>
#include <cvcuda/OpGammaContrast.h>
#include <cvcuda/OpGaussian.h>
#include <cvcuda/OpGaussianNoise.h>
#include <cvcuda/OpHQResize.h>
#include <cvcuda/OpHistogram.h>
#include <cvcuda/OpHistogramEq.h>
#include <cvcuda/OpInpaint.h>
#include <cvcuda/OpJointBilateralFilter.h>
#include <cvcuda/OpLabel.h>
#include <cvcuda/OpLaplacian.h>
#include <cvcuda/OpMedianBlur.h>
#include <cvcuda/OpMinAreaRect.h>
#include <cvcuda/OpMinMaxLoc.h>
#include <cvcuda/OpMorphology.h>
#include <cvcuda/OpNonMaximumSuppression.h>
#include <cvcuda/OpNormalize.h>
#include <cvcuda/OpOSD.h>
#include <cvcuda/OpPadAndStack.h>
#include <cvcuda/OpPairwiseMatcher.h>
#include <cvcuda/OpPillowResize.h>
#include <cvcuda/OpRandomResizedCrop.h>
#include <cvcuda/OpReformat.h>
#include <cvcuda/OpRemap.h>
#include <cvcuda/OpResize.h>
#include <cvcuda/OpResizeCropConvertReformat.h>
#include <cvcuda/OpRotate.h>
#include <cvcuda/OpSIFT.h>
#include <cvcuda/OpStack.h>
#include <cvcuda/OpThreshold.h>
#include <cvcuda/OpWarpAffine.h>
#include <cvcuda/OpWarpPerspective.h>

#include "hostile.hpp"

namespace pixloom::test::c {

/// A valid call of each C function of <cvcuda/...> that returns a status.
inline std::vector<Row> operator_rows() {
  using namespace nvcv;
  static constexpr cudaStream_t stream = nullptr;
  static constexpr NVCVBorderType border = NVCV_BORDER_CONSTANT;
  static constexpr NVCVInterpolationType linear = NVCV_INTERP_LINEAR;
  static constexpr float4 fill{1, 2, 3, 4};
  static constexpr NVCVBndBoxI outlined{{2, 3, 9, 8}, 2, {1, 2, 3, 255}, {4, 5, 6, 99}};
  static constexpr HQResizeRoiF region{{1, 2, 0}, {9, 8, 0}};
  static constexpr HQResizeTensorShapeI extents{{12, 16, 0}, 2, 3};
  static constexpr std::array<float, 9> identity{1, 0, 0, 0, 1, 0, 0, 0, 1};
  return {
      ROW(cvcudaAdaptiveThresholdCreate, out, 5, 2),
      ROW(cvcudaAdaptiveThresholdSubmit, w.op(cvcudaAdaptiveThresholdCreate, 5, 2), stream,
          w.pictures(), w.pictures(), 255, NVCV_ADAPTIVE_THRESH_MEAN_C, NVCV_THRESH_BINARY, 3, 2),
      ROW(cvcudaAdaptiveThresholdVarShapeSubmit, w.op(cvcudaAdaptiveThresholdCreate, 5, 2), stream,
          w.batch(), w.batch(), w.each(TYPE_F64), NVCV_ADAPTIVE_THRESH_MEAN_C, NVCV_THRESH_BINARY,
          w.each(TYPE_S32, 3), w.each(TYPE_F64)),
      ROW(cvcudaAdvCvtColorCreate, out),
      ROW(cvcudaAdvCvtColorSubmit, w.op(cvcudaAdvCvtColorCreate), stream, w.pictures(),
          w.pictures(), NVCV_COLOR_RGB2YUV, NVCV_COLOR_SPEC_BT709),
      ROW(cvcudaAverageBlurCreate, out, 5, 5, 2),
      ROW(cvcudaAverageBlurSubmit, w.op(cvcudaAverageBlurCreate, 5, 5, 2), stream, w.pictures(),
          w.pictures(), 3, 3, -1, -1, border),
      ROW(cvcudaAverageBlurVarShapeSubmit, w.op(cvcudaAverageBlurCreate, 5, 5, 2), stream,
          w.batch(), w.batch(), w.each(TYPE_2S32, 3), w.each(TYPE_2S32), border),
      ROW(cvcudaBilateralFilterCreate, out),
      ROW(cvcudaBilateralFilterSubmit, w.op(cvcudaBilateralFilterCreate), stream, w.pictures(),
          w.pictures(), lax(3), 9, 2, border),
      ROW(cvcudaBilateralFilterVarShapeSubmit, w.op(cvcudaBilateralFilterCreate), stream, w.batch(),
          w.batch(), w.each(TYPE_S32, 3), w.each(TYPE_F32), w.each(TYPE_F32), border),
      ROW(cvcudaBndBoxCreate, out),
      ROW(cvcudaBndBoxSubmit, w.op(cvcudaBndBoxCreate), stream, w.pictures(), w.pictures(),
          NVCVBndBoxesI{1, w.keep(1), w.keep(outlined)}),
      ROW(cvcudaBoxBlurCreate, out),
      ROW(cvcudaBoxBlurSubmit, w.op(cvcudaBoxBlurCreate), stream, w.pictures(), w.pictures(),
          NVCVBlurBoxesI{1, w.keep(1), w.keep(NVCVBlurBoxI{outlined.box, 9})}),
      ROW(cvcudaBrightnessContrastCreate, out),
      ROW(cvcudaBrightnessContrastSubmit, w.op(cvcudaBrightnessContrastCreate), stream,
          w.pictures(), w.pictures(), nullable(w.each(TYPE_F32)), nullable(w.each(TYPE_F32)),
          nullable(w.each(TYPE_F32)), nullable(w.each(TYPE_F32))),
      ROW(cvcudaBrightnessContrastVarShapeSubmit, w.op(cvcudaBrightnessContrastCreate), stream,
          w.batch(), w.batch(), nullable(w.each(TYPE_F32)), nullable(w.each(TYPE_F32)),
          nullable(w.each(TYPE_F32)), nullable(w.each(TYPE_F32))),
      ROW(cvcudaCenterCropCreate, out),
      ROW(cvcudaCenterCropSubmit, w.op(cvcudaCenterCropCreate), stream, w.pictures(), w.pictures(),
          4, 4),
      ROW(cvcudaChannelReorderCreate, out),
      ROW(cvcudaChannelReorderVarShapeSubmit, w.op(cvcudaChannelReorderCreate), stream, w.batch(),
          w.batch(), w.tensor({2, 3}, "NC", TYPE_S32)),
      ROW(cvcudaColorTwistCreate, out),
      ROW(cvcudaColorTwistSubmit, w.op(cvcudaColorTwistCreate), stream, w.pictures(), w.pictures(),
          w.tensor({3, 4}, "HW", TYPE_F32)),
      ROW(cvcudaColorTwistVarShapeSubmit, w.op(cvcudaColorTwistCreate), stream, w.batch(),
          w.batch(), w.tensor({3, 4}, "HW", TYPE_F32)),
      ROW(cvcudaCompositeCreate, out),
      ROW(cvcudaCompositeSubmit, w.op(cvcudaCompositeCreate), stream, w.pictures(), w.pictures(),
          w.pictures(1), w.pictures()),
      ROW(cvcudaCompositeVarShapeSubmit, w.op(cvcudaCompositeCreate), stream, w.batch(), w.batch(),
          w.batch(FMT_U8), w.batch()),
      ROW(cvcudaConv2DCreate, out),
      ROW(cvcudaConv2DVarShapeSubmit, w.op(cvcudaConv2DCreate), stream, w.batch(), w.batch(),
          w.batch(FMT_F32), w.each(TYPE_2S32), border),
      ROW(cvcudaConvertToCreate, out),
      ROW(cvcudaConvertToSubmit, w.op(cvcudaConvertToCreate), stream, w.pictures(), w.pictures(), 2,
          1),
      ROW(cvcudaCopyMakeBorderCreate, out),
      ROW(cvcudaCopyMakeBorderSubmit, w.op(cvcudaCopyMakeBorderCreate), stream, w.pictures(),
          w.pictures(), 0, 0, border, fill),
      ROW(cvcudaCopyMakeBorderVarShapeSubmit, w.op(cvcudaCopyMakeBorderCreate), stream, w.batch(),
          w.batch(), w.each(TYPE_S32, 0), w.each(TYPE_S32, 0), border, fill),
      ROW(cvcudaCopyMakeBorderVarShapeStackSubmit, w.op(cvcudaCopyMakeBorderCreate), stream,
          w.batch(), w.pictures(), w.each(TYPE_S32, 0), w.each(TYPE_S32, 0), border, fill),
      ROW(cvcudaCropFlipNormalizeReformatCreate, out),
      ROW(cvcudaCropFlipNormalizeReformatSubmit, w.op(cvcudaCropFlipNormalizeReformatCreate),
          stream, w.batch(), w.pictures(), w.each(TYPE_4S32, 3), border, 0, w.each(TYPE_S32),
          w.tensor({1, 1, 1, 3}, "NHWC", TYPE_F32), w.tensor({1, 1, 1, 3}, "NHWC", TYPE_F32), 1, 0,
          0.5F, CVCUDA_NORMALIZE_SCALE_IS_STDDEV),
      ROW(cvcudaCustomCropCreate, out),
      ROW(cvcudaCustomCropSubmit, w.op(cvcudaCustomCropCreate), stream, w.pictures(), w.pictures(),
          NVCVRectI{1, 2, 3, 4}),
      ROW(cvcudaCvtColorCreate, out),
      ROW(cvcudaCvtColorSubmit, w.op(cvcudaCvtColorCreate), stream, w.pictures(), w.pictures(),
          NVCV_COLOR_BGR2RGB),
      ROW(cvcudaCvtColorVarShapeSubmit, w.op(cvcudaCvtColorCreate), stream, w.batch(), w.batch(),
          NVCV_COLOR_BGR2RGB),
      ROW(cvcudaEraseCreate, out, 2),
      ROW(cvcudaEraseSubmit, w.op(cvcudaEraseCreate, 2), stream, w.pictures(), w.pictures(),
          w.each(TYPE_2S32), w.each(TYPE_3S32), w.each(TYPE_3F32), w.each(TYPE_S32), 0, lax(1U)),
      ROW(cvcudaEraseVarShapeSubmit, w.op(cvcudaEraseCreate, 2), stream, w.batch(), w.batch(),
          w.each(TYPE_2S32), w.each(TYPE_3S32), w.each(TYPE_3F32), w.each(TYPE_S32), 0, lax(1U)),
      ROW(cvcudaFindHomographyCreate, out, 2, 6),
      ROW(cvcudaFindHomographySubmit, w.op(cvcudaFindHomographyCreate, 2, 6), stream,
          w.tensor({2, 6}, "NW", TYPE_2F32), w.tensor({2, 6}, "NW", TYPE_2F32),
          w.tensor({2, 3, 3}, "NHW", TYPE_F32)),
      ROW(cvcudaFindHomographyVarShapeSubmit, w.op(cvcudaFindHomographyCreate, 2, 6), stream,
          w.tensors({w.tensor({2, 6}, "NW", TYPE_2F32)}),
          w.tensors({w.tensor({2, 6}, "NW", TYPE_2F32)}),
          w.tensors({w.tensor({2, 3, 3}, "NHW", TYPE_F32)})),
      ROW(cvcudaFlipCreate, out, 2),
      ROW(cvcudaFlipSubmit, w.op(cvcudaFlipCreate, 2), stream, w.pictures(), w.pictures(), lax(1)),
      ROW(cvcudaFlipVarShapeSubmit, w.op(cvcudaFlipCreate, 2), stream, w.batch(), w.batch(),
          w.each(TYPE_S32)),
      ROW(cvcudaGammaContrastCreate, out, 2, 3),
      ROW(cvcudaGammaContrastVarShapeSubmit, w.op(cvcudaGammaContrastCreate, 2, 3), stream,
          w.batch(), w.batch(), w.each(TYPE_F32)),
      ROW(cvcudaGaussianCreate, out, 9, 9, 2),
      ROW(cvcudaGaussianSubmit, w.op(cvcudaGaussianCreate, 9, 9, 2), stream, w.pictures(),
          w.pictures(), lax(3), lax(3), 1, 1, border),
      ROW(cvcudaGaussianVarShapeSubmit, w.op(cvcudaGaussianCreate, 9, 9, 2), stream, w.batch(),
          w.batch(), w.each(TYPE_2S32, 3), w.each(TYPE_2F64), border),
      ROW(cvcudaGaussianNoiseCreate, out, 2),
      ROW(cvcudaGaussianNoiseSubmit, w.op(cvcudaGaussianNoiseCreate, 2), stream, w.pictures(),
          w.pictures(), w.each(TYPE_F32), w.each(TYPE_F32), 1, 7),
      ROW(cvcudaGaussianNoiseVarShapeSubmit, w.op(cvcudaGaussianNoiseCreate, 2), stream, w.batch(),
          w.batch(), w.each(TYPE_F32), w.each(TYPE_F32), 1, 7),
      ROW(cvcudaHQResizeCreate, out),
      ROW(cvcudaHQResizeSubmit, w.op(cvcudaHQResizeCreate), stream, lax(w.keep(NVCVWorkspace{})),
          w.pictures(), w.pictures(), linear, linear, true, nullable(w.keep(region))),
      ROW(cvcudaHQResizeImageBatchSubmit, w.op(cvcudaHQResizeCreate), stream,
          lax(w.keep(NVCVWorkspace{})), w.batch(), w.batch(), linear, linear, true,
          HQResizeRoisF{1, 2, w.keep(region)}),
      ROW(cvcudaHQResizeTensorBatchSubmit, w.op(cvcudaHQResizeCreate), stream,
          lax(w.keep(NVCVWorkspace{})), w.tensors(), w.tensors(), linear, linear, true,
          HQResizeRoisF{1, 2, w.keep(region)}),
      ROW(cvcudaHQResizeTensorGetWorkspaceRequirements, w.op(cvcudaHQResizeCreate), lax(2), extents,
          extents, lax(linear), lax(linear), true, lax(w.keep(region)), out),
      ROW(cvcudaHQResizeTensorBatchGetWorkspaceRequirements, w.op(cvcudaHQResizeCreate), lax(2),
          HQResizeTensorShapesI{}, HQResizeTensorShapesI{}, lax(linear), lax(linear), true,
          lax(HQResizeRoisF{1, 2, w.keep(region)}), out),
      ROW(cvcudaHQResizeGetMaxWorkspaceRequirements, w.op(cvcudaHQResizeCreate), lax(2), extents,
          out),
      ROW(cvcudaHistogramCreate, out),
      ROW(cvcudaHistogramSubmit, w.op(cvcudaHistogramCreate), stream, w.pictures(1),
          nullable(w.pictures(1)), w.tensor({2, 256, 1}, "HWC", TYPE_S32)),
      ROW(cvcudaHistogramEqCreate, out, lax(2U)),
      ROW(cvcudaHistogramEqSubmit, w.op(cvcudaHistogramEqCreate, 2U), stream, w.pictures(),
          w.pictures()),
      ROW(cvcudaHistogramEqVarShapeSubmit, w.op(cvcudaHistogramEqCreate, 2U), stream, w.batch(),
          w.batch()),
      ROW(cvcudaInpaintCreate, out, 2, 12, 16),
      ROW(cvcudaInpaintSubmit, w.op(cvcudaInpaintCreate, 2, 12, 16), stream, w.pictures(),
          w.tensor({2, 12, 16, 1}, "NHWC", TYPE_U8, 0), w.pictures(), 2),
      ROW(cvcudaInpaintVarShapeSubmit, w.op(cvcudaInpaintCreate, 2, 12, 16), stream, w.batch(),
          w.batch(FMT_U8), w.batch(), 2),
      ROW(cvcudaJointBilateralFilterCreate, out),
      ROW(cvcudaJointBilateralFilterSubmit, w.op(cvcudaJointBilateralFilterCreate), stream,
          w.pictures(), w.pictures(), w.pictures(), lax(3), 9, 2, border),
      ROW(cvcudaJointBilateralFilterVarShapeSubmit, w.op(cvcudaJointBilateralFilterCreate), stream,
          w.batch(), w.batch(), w.batch(), w.each(TYPE_S32, 3), w.each(TYPE_F32), w.each(TYPE_F32),
          border),
      ROW(cvcudaLabelCreate, out),
      ROW(cvcudaLabelSubmit, w.op(cvcudaLabelCreate), stream, w.pictures(1),
          w.pictures(1, TYPE_S32), w.each(TYPE_U8, 0), nullable(w.each(TYPE_U8)),
          nullable(w.each(TYPE_U8)), w.each(TYPE_S32), w.each(TYPE_S32),
          w.tensor({2, 4, 7}, "NWC", TYPE_S32), nullable(w.pictures(1)), NVCV_CONNECTIVITY_4_2D,
          NVCV_LABEL_SEQUENTIAL, NVCV_REMOVE_ISLANDS_OUTSIDE_MASK_ONLY),
      ROW(cvcudaLaplacianCreate, out),
      ROW(cvcudaLaplacianSubmit, w.op(cvcudaLaplacianCreate), stream, w.pictures(), w.pictures(), 3,
          1, border),
      ROW(cvcudaLaplacianVarShapeSubmit, w.op(cvcudaLaplacianCreate), stream, w.batch(), w.batch(),
          w.each(TYPE_S32, 3), w.each(TYPE_F32), border),
      ROW(cvcudaMedianBlurCreate, out, 2),
      ROW(cvcudaMedianBlurSubmit, w.op(cvcudaMedianBlurCreate, 2), stream, w.pictures(),
          w.pictures(), 3, 3),
      ROW(cvcudaMedianBlurVarShapeSubmit, w.op(cvcudaMedianBlurCreate, 2), stream, w.batch(),
          w.batch(), w.each(TYPE_2S32, 3)),
      ROW(cvcudaMinAreaRectCreate, out, 2),
      ROW(cvcudaMinAreaRectSubmit, w.op(cvcudaMinAreaRectCreate, 2), stream,
          w.tensor({2, 5, 2}, "NWC", TYPE_S16), w.tensor({2, 8}, "NW", TYPE_F32),
          w.tensor({1, 2}, "NW", TYPE_S32, 4), 2),
      ROW(cvcudaMinMaxLocCreate, out),
      ROW(cvcudaMinMaxLocSubmit, w.op(cvcudaMinMaxLocCreate), stream, w.pictures(1),
          w.each(TYPE_U32), w.tensor({2, 3}, "NW", TYPE_2S32), w.each(TYPE_S32), w.each(TYPE_U32),
          w.tensor({2, 3}, "NW", TYPE_2S32), w.each(TYPE_S32)),
      ROW(cvcudaMinMaxLocVarShapeSubmit, w.op(cvcudaMinMaxLocCreate), stream, w.batch(FMT_U8),
          w.each(TYPE_U32), w.tensor({2, 3}, "NW", TYPE_2S32), w.each(TYPE_S32), w.each(TYPE_U32),
          w.tensor({2, 3}, "NW", TYPE_2S32), w.each(TYPE_S32)),
      ROW(cvcudaMorphologyCreate, out),
      ROW(cvcudaMorphologySubmit, w.op(cvcudaMorphologyCreate), stream, w.pictures(), w.pictures(),
          lax(w.pictures()), NVCV_ERODE, 3, 3, -1, -1, 1, border),
      ROW(cvcudaMorphologyVarShapeSubmit, w.op(cvcudaMorphologyCreate), stream, w.batch(),
          w.batch(), lax(w.batch()), NVCV_CLOSE, w.each(TYPE_2S32, 3), w.each(TYPE_2S32), 1,
          border),
      ROW(cvcudaNonMaximumSuppressionCreate, out),
      ROW(cvcudaNonMaximumSuppressionSubmit, w.op(cvcudaNonMaximumSuppressionCreate), stream,
          w.tensor({2, 5}, "NW", TYPE_4S16), w.tensor({2, 5}, "NW", TYPE_U8),
          w.tensor({2, 5}, "NW", TYPE_F32), 0.1F, 0.5F),
      ROW(cvcudaNormalizeCreate, out),
      ROW(cvcudaNormalizeSubmit, w.op(cvcudaNormalizeCreate), stream, w.pictures(),
          w.tensor({1, 1, 1, 3}, "NHWC", TYPE_F32), w.tensor({1, 1, 1, 3}, "NHWC", TYPE_F32),
          w.pictures(), 1, 0, 0.5F, CVCUDA_NORMALIZE_SCALE_IS_STDDEV),
      ROW(cvcudaNormalizeVarShapeSubmit, w.op(cvcudaNormalizeCreate), stream, w.batch(),
          w.tensor({1, 1, 1, 3}, "NHWC", TYPE_F32), w.tensor({1, 1, 1, 3}, "NHWC", TYPE_F32),
          w.batch(), 1, 0, 0.5F, CVCUDA_NORMALIZE_SCALE_IS_STDDEV),
      ROW(cvcudaOSDCreate, out),
      ROW(cvcudaOSDSubmit, w.op(cvcudaOSDCreate), stream, w.pictures(), w.pictures(),
          NVCVElements{1, w.keep(1), w.keep(NVCVElement{NVCV_OSD_RECT, w.keep(outlined)})}),
      ROW(cvcudaPadAndStackCreate, out),
      ROW(cvcudaPadAndStackSubmit, w.op(cvcudaPadAndStackCreate), stream, w.batch(), w.pictures(),
          w.each(TYPE_S32, 0), w.each(TYPE_S32, 0), border, 0),
      ROW(cvcudaPairwiseMatcherCreate, out, NVCV_BRUTE_FORCE),
      ROW(cvcudaPairwiseMatcherSubmit, w.op(cvcudaPairwiseMatcherCreate, NVCV_BRUTE_FORCE), stream,
          w.tensor({2, 5, 8}, "NWC", TYPE_U8), w.tensor({2, 5, 8}, "NWC", TYPE_U8),
          nullable(w.each(TYPE_S32, 5)), nullable(w.each(TYPE_S32, 5)),
          w.tensor({2, 5, 2}, "NWC", TYPE_S32), nullable(w.each(TYPE_S32, 5)),
          nullable(w.tensor({2, 5}, "NW", TYPE_F32)), false, 1, NVCV_NORM_L1),
      ROW(cvcudaPillowResizeCreate, out),
      ROW(cvcudaPillowResizeSubmit, w.op(cvcudaPillowResizeCreate), stream,
          lax(w.keep(NVCVWorkspace{})), w.pictures(), w.pictures(), linear),
      ROW(cvcudaPillowResizeVarShapeSubmit, w.op(cvcudaPillowResizeCreate), stream,
          lax(w.keep(NVCVWorkspace{})), w.batch(), w.batch(), linear),
      ROW(cvcudaPillowResizeGetWorkspaceRequirements, w.op(cvcudaPillowResizeCreate), lax(2),
          lax(16), lax(12), lax(16), lax(12), NVCV_IMAGE_FORMAT_RGB8, out),
      ROW(cvcudaPillowResizeVarShapeGetWorkspaceRequirements, w.op(cvcudaPillowResizeCreate),
          lax(1), lax(w.keep(NVCVSize2D{16, 12})), lax(w.keep(NVCVSize2D{16, 12})),
          NVCV_IMAGE_FORMAT_RGB8, out),
      ROW(cvcudaRandomResizedCropCreate, out, 0.1, 1, 0.5, 2, 2, lax(1U)),
      ROW(cvcudaRandomResizedCropSubmit, w.op(cvcudaRandomResizedCropCreate, 0.1, 1, 0.5, 2, 2, 1U),
          stream, w.pictures(), w.pictures(), linear),
      ROW(cvcudaRandomResizedCropVarShapeSubmit,
          w.op(cvcudaRandomResizedCropCreate, 0.1, 1, 0.5, 2, 2, 1U), stream, w.batch(), w.batch(),
          linear),
      ROW(cvcudaReformatCreate, out),
      ROW(cvcudaReformatSubmit, w.op(cvcudaReformatCreate), stream, w.pictures(),
          w.tensor({2, 3, 12, 16}, "NCHW", TYPE_U8)),
      ROW(cvcudaRemapCreate, out),
      ROW(cvcudaRemapSubmit, w.op(cvcudaRemapCreate), stream, w.pictures(), w.pictures(),
          w.pictures(2, TYPE_F32), linear, linear, NVCV_REMAP_ABSOLUTE, 0, border, fill),
      ROW(cvcudaRemapVarShapeSubmit, w.op(cvcudaRemapCreate), stream, w.batch(), w.batch(),
          w.pictures(2, TYPE_F32), linear, linear, NVCV_REMAP_ABSOLUTE, 0, border, fill),
      ROW(cvcudaResizeCreate, out),
      ROW(cvcudaResizeSubmit, w.op(cvcudaResizeCreate), stream, w.pictures(), w.pictures(), linear),
      ROW(cvcudaResizeVarShapeSubmit, w.op(cvcudaResizeCreate), stream, w.batch(), w.batch(),
          linear),
      ROW(cvcudaResizeCropConvertReformatCreate, out),
      ROW(cvcudaResizeCropConvertReformatSubmit, w.op(cvcudaResizeCropConvertReformatCreate),
          stream, w.pictures(), w.pictures(), NVCVSize2D{20, 20}, linear, int2{1, 2},
          NVCV_CHANNEL_REVERSE, 1, 0, true),
      ROW(cvcudaResizeCropConvertReformatVarShapeSubmit,
          w.op(cvcudaResizeCropConvertReformatCreate), stream, w.batch(), w.pictures(),
          NVCVSize2D{20, 20}, linear, int2{1, 2}, NVCV_CHANNEL_REVERSE, 1, 0, true),
      ROW(cvcudaRotateCreate, out, 2),
      ROW(cvcudaRotateSubmit, w.op(cvcudaRotateCreate, 2), stream, w.pictures(), w.pictures(), 20,
          double2{1, 2}, linear),
      ROW(cvcudaRotateVarShapeSubmit, w.op(cvcudaRotateCreate, 2), stream, w.batch(), w.batch(),
          w.each(TYPE_F64), w.each(TYPE_2F64), linear),
      ROW(cvcudaSIFTCreate, out, int3{16, 12, 2}, 3),
      ROW(cvcudaSIFTSubmit, w.op(cvcudaSIFTCreate, int3{16, 12, 2}, 3), stream, w.pictures(1),
          w.tensor({2, 4}, "NW", TYPE_4F32), w.tensor({2, 4}, "NW", TYPE_3F32),
          w.tensor({2, 4, 128}, "NWC", TYPE_U8), w.each(TYPE_S32), 3, 0.04F, 10, 1.6F,
          NVCV_SIFT_USE_ORIGINAL_INPUT),
      ROW(cvcudaStackCreate, out),
      ROW(cvcudaStackSubmit, w.op(cvcudaStackCreate), stream, w.tensors(), w.pictures()),
      ROW(cvcudaThresholdCreate, out, NVCV_THRESH_BINARY, 2),
      ROW(cvcudaThresholdSubmit, w.op(cvcudaThresholdCreate, NVCV_THRESH_BINARY, 2), stream,
          w.pictures(), w.pictures(), w.each(TYPE_F64), w.each(TYPE_F64)),
      ROW(cvcudaThresholdVarShapeSubmit, w.op(cvcudaThresholdCreate, NVCV_THRESH_BINARY, 2), stream,
          w.batch(), w.batch(), w.each(TYPE_F64), w.each(TYPE_F64)),
      ROW(cvcudaWarpAffineCreate, out, 2),
      ROW(cvcudaWarpAffineSubmit, w.op(cvcudaWarpAffineCreate, 2), stream, w.pictures(),
          w.pictures(), w.keep(identity)->data(), linear, border, fill),
      ROW(cvcudaWarpAffineVarShapeSubmit, w.op(cvcudaWarpAffineCreate, 2), stream, w.batch(),
          w.batch(), w.tensor({2, 6}, "NW", TYPE_F32), linear, border, fill),
      ROW(cvcudaWarpPerspectiveCreate, out, 2),
      ROW(cvcudaWarpPerspectiveSubmit, w.op(cvcudaWarpPerspectiveCreate, 2), stream, w.pictures(),
          w.pictures(), w.keep(identity)->data(), linear, border, fill),
      ROW(cvcudaWarpPerspectiveVarShapeSubmit, w.op(cvcudaWarpPerspectiveCreate, 2), stream,
          w.batch(), w.batch(), w.tensor({2, 9}, "NW", TYPE_F32), linear, border, fill),
  };
}

}  // namespace pixloom::test::c
