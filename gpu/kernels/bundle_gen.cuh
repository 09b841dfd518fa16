// Code generated from sfs/bundle/kernel by sfs/bundle/kernel/gen. DO NOT EDIT.
#pragma once
#define INLINE __device__ __forceinline__

template <class T, int N>
struct Array {
  T items[N];
  INLINE T& operator[](int i) { return items[i]; }
};

template <class T>
struct Slice {
  T* items;
  long long length, capacity;
  INLINE T& operator[](int i) { return items[i]; }
};

struct Vec3 {
  double X;
  double Y;
  double Z;
};
static_assert(sizeof(Vec3) == 24);

struct Triangle {
  Vec3 InverseDiagonal;
  double YX;
  double ZX;
  double ZY;
};
static_assert(sizeof(Triangle) == 48);

typedef Array<double, 6> Vector;
static_assert(sizeof(Vector) == 48);

typedef Array<Vector, 6> Block;
static_assert(sizeof(Block) == 288);

typedef Array<Vector, 3> Panel;
static_assert(sizeof(Panel) == 144);

struct BlockSystem {
  Block Hessian;
  Vector Gradient;
};
static_assert(sizeof(BlockSystem) == 336);

struct CameraSystem {
  BlockSystem Camera;
  Block Cross;
};
static_assert(sizeof(CameraSystem) == 624);

typedef int Kind;
static_assert(sizeof(Kind) == 4);

struct Observation {
  int Pose;
  int Landmark;
  Kind Kind;
  Array<double, 3> Measurement;
  double Information;
  double DepthInformation;
};
static_assert(sizeof(Observation) == 56);

struct Camera {
  double Fx;
  double Fy;
  double Cx;
  double Cy;
  double K1;
  double K2;
  double Bf;
  int Free;
};
static_assert(sizeof(Camera) == 64);

struct pose_Pose {
  Array<Array<double, 3>, 3> R;
  Array<double, 3> T;
};
static_assert(sizeof(pose_Pose) == 96);

struct Pose {
  pose_Pose CameraToWorld;
  int Camera;
  bool Fixed;
};
static_assert(sizeof(Pose) == 104);

struct Landmark {
  Array<double, 3> Position;
  bool Fixed;
};
static_assert(sizeof(Landmark) == 32);

struct Estimate {
  Slice<Camera> Cameras;
  Slice<Pose> Poses;
  Slice<Landmark> Landmarks;
};
static_assert(sizeof(Estimate) == 72);

struct Lists {
  Slice<int> Starts;
  Slice<int> Items;
};
static_assert(sizeof(Lists) == 48);

struct Pattern {
  Lists Columns;
  Lists Rows;
  Slice<int> PositionColumns;
};
static_assert(sizeof(Pattern) == 120);

struct Structure {
  Slice<int> PoseBlocks;
  Slice<int> CameraBlocks;
  Lists LandmarkObservations;
  Lists PoseObservations;
  Lists CameraPoses;
  Lists BlockLinks;
  Slice<int> ObservationLinks;
  Slice<int> LinkEnds;
  Slice<int> LinkBlocks;
  Slice<int> LinkLandmarks;
  Pattern Pattern;
  int LinkStride;
};
static_assert(sizeof(Structure) == 464);

struct LandmarkSystem {
  Triangle Factor;
  Vec3 Gradient;
  Vec3 Damping;
};
static_assert(sizeof(LandmarkSystem) == 96);

struct DampedBlock {
  Vector Gradient;
  Vector Damping;
};
static_assert(sizeof(DampedBlock) == 96);

struct Score {
  double Chi2;
  double Decrease;
};
static_assert(sizeof(Score) == 16);

struct Workspace {
  Slice<Panel> Links;
  Slice<LandmarkSystem> Landmarks;
  Slice<BlockSystem> Poses;
  Slice<CameraSystem> Cameras;
  Slice<Block> Factor;
  Slice<Block> Diagonals;
  Slice<DampedBlock> Damped;
  Slice<Vector> Solution;
  Slice<Score> Scores;
};
static_assert(sizeof(Workspace) == 216);

typedef int Loss;
static_assert(sizeof(Loss) == 4);

struct Parameters {
  double Damping;
  double LossScale;
  Loss Loss;
};
static_assert(sizeof(Parameters) == 24);

struct System {
  Slice<Observation> Observations;
  Estimate Current;
  Estimate Candidate;
  Structure Structure;
  Workspace Work;
  Parameters Parameters;
};
static_assert(sizeof(System) == 872);

struct Jacobian {
  Vec3 Weight;
  Vec3 Residual;
  Array<Vec3, 6> Pose;
  Array<Vec3, 3> Landmark;
};
static_assert(sizeof(Jacobian) == 264);

struct Projection {
  Vec3 Point;
  double X;
  double Y;
  double InverseZ;
  double Radius2;
  double Distortion;
  Vec3 Residual;
  Vec3 Information;
  double Chi2;
};
static_assert(sizeof(Projection) == 120);

INLINE Vec3 loadVec3(Array<double, 3>& a);
INLINE void storeVec3(Array<double, 3>& a, Vec3 v);
INLINE double dot(Vec3 a, Vec3 b);
INLINE Vec3 cross(Vec3 a, Vec3 b);
INLINE Vec3 scaleVec3(double k, Vec3 a);
INLINE Vec3 addScaled(Vec3 a, double k, Vec3 b);
INLINE Vec3 multiplyElements(Vec3 a, Vec3 b);
INLINE Vec3 solveLower(Triangle& l, Vec3 v);
INLINE Vec3 solveUpper(Triangle& l, Vec3 v);
INLINE void FactorBlock(Block& b);
INLINE void SubstituteForward(Block& l, Vector& v);
INLINE void SubstituteBackward(Block& l, Vector& v);
INLINE double Dot(Vector& a, Vector& b);
INLINE void SubtractPanelVector(Vector& sum, Panel& p, Vec3 v);
INLINE void SubtractPanelProduct(Block& sum, Panel& a, Panel& b);
INLINE int FindSorted(Slice<int> items, int begin, int end, int value);
INLINE void addOuterProduct(BlockSystem& sum, Array<Vec3, 6>& j, int mask, Vec3 residual);
INLINE void SumPoseObservations(BlockSystem& poseSum, CameraSystem& cameraSum, System& s, int pose, int first, int stride);
INLINE void addBlockSystem(System& s, int block, BlockSystem& system);
INLINE int findBlock(System& s, int row, int column);
INLINE void addPoseSystem(System& s, int pose);
INLINE void addCameraSystem(System& s, int camera);
INLINE void AddVertexSystem(System& s, int vertex);
INLINE void UpdateVertex(System& s, int vertex);
INLINE double computeDamping(Parameters& p, double diagonal);
INLINE void addLink(Panel& link, Array<Vec3, 6>& block, int mask, Array<Vec3, 3>& landmark);
INLINE void EliminateLandmark(System& s, int landmark);
INLINE double sumLandmarkChi2(System& s, Estimate& e, int landmark);
INLINE void moveLandmark(System& s, int landmark, Vec3 step);
INLINE void UpdateLandmark(System& s, int landmark);
INLINE void ScoreLandmark(System& s, int landmark);
INLINE void Project(Projection& out, Estimate& e, Observation& o);
INLINE double ApplyLoss(Parameters& p, double chi2);
INLINE double ComputeLossSlope(Parameters& p, double chi2);
INLINE void Linearize(Jacobian& out, Projection& projection, System& s, Observation& o);
INLINE void LinearizeCamera(Array<Vec3, 6>& out, Jacobian& j, Projection& projection, Camera& c, Kind kind);
INLINE Score SumScores(System& s, int first, int stride);
INLINE bool isFree(int mask, int unknown);
INLINE void MovePose(Pose& p, Vector& step);
INLINE void MoveCamera(Camera& c, Vector& step);

INLINE Vec3 loadVec3(Array<double, 3>& a) {
  return Vec3{a[0], a[1], a[2]};
}

INLINE void storeVec3(Array<double, 3>& a, Vec3 v) {
  a[0] = v.X;
  a[1] = v.Y;
  a[2] = v.Z;
}

INLINE double dot(Vec3 a, Vec3 b) {
  return ((a.X * b.X) + (a.Y * b.Y)) + (a.Z * b.Z);
}

INLINE Vec3 cross(Vec3 a, Vec3 b) {
  return Vec3{(a.Y * b.Z) - (a.Z * b.Y), (a.Z * b.X) - (a.X * b.Z), (a.X * b.Y) - (a.Y * b.X)};
}

INLINE Vec3 scaleVec3(double k, Vec3 a) {
  return Vec3{k * a.X, k * a.Y, k * a.Z};
}

INLINE Vec3 addScaled(Vec3 a, double k, Vec3 b) {
  return Vec3{a.X + (k * b.X), a.Y + (k * b.Y), a.Z + (k * b.Z)};
}

INLINE Vec3 multiplyElements(Vec3 a, Vec3 b) {
  return Vec3{a.X * b.X, a.Y * b.Y, a.Z * b.Z};
}

INLINE Vec3 solveLower(Triangle& l, Vec3 v) {
  double x = v.X * l.InverseDiagonal.X;
  double y = (v.Y - (l.YX * x)) * l.InverseDiagonal.Y;
  return Vec3{x, y, ((v.Z - (l.ZX * x)) - (l.ZY * y)) * l.InverseDiagonal.Z};
}

INLINE Vec3 solveUpper(Triangle& l, Vec3 v) {
  double z = v.Z * l.InverseDiagonal.Z;
  double y = (v.Y - (l.ZY * z)) * l.InverseDiagonal.Y;
  return Vec3{((v.X - (l.YX * y)) - (l.ZX * z)) * l.InverseDiagonal.X, y, z};
}

INLINE void FactorBlock(Block& b) {
  #pragma unroll
  for (int c = 0; c < 6; c++) {
    double inverse = 1e+00 / sqrt(b[c][c]);
    b[c][c] = inverse;
    for (int r = c + 1; r < 6; r++) {
      b[c][r] *= inverse;
    }
    for (int k = c + 1; k < 6; k++) {
      for (int r = k; r < 6; r++) {
        b[k][r] -= b[c][r] * b[c][k];
      }
    }
  }
}

INLINE void SubstituteForward(Block& l, Vector& v) {
  #pragma unroll
  for (int c = 0; c < 6; c++) {
    v[c] *= l[c][c];
    for (int r = c + 1; r < 6; r++) {
      v[r] -= l[c][r] * v[c];
    }
  }
}

INLINE void SubstituteBackward(Block& l, Vector& v) {
  for (int c = 5; c >= 0; c--) {
    for (int r = c + 1; r < 6; r++) {
      v[c] -= l[c][r] * v[r];
    }
    v[c] *= l[c][c];
  }
}

INLINE double Dot(Vector& a, Vector& b) {
  return (((a[0] * b[0]) + (a[1] * b[1])) + (a[2] * b[2])) + (((a[3] * b[3]) + (a[4] * b[4])) + (a[5] * b[5]));
}

INLINE void SubtractPanelVector(Vector& sum, Panel& p, Vec3 v) {
  #pragma unroll
  for (int r = 0; r < 6; r++) {
    sum[r] -= dot(Vec3{p[0][r], p[1][r], p[2][r]}, v);
  }
}

INLINE void SubtractPanelProduct(Block& sum, Panel& a, Panel& b) {
  #pragma unroll
  for (int c = 0; c < 6; c++) {
    SubtractPanelVector(sum[c], a, Vec3{b[0][c], b[1][c], b[2][c]});
  }
}

INLINE int FindSorted(Slice<int> items, int begin, int end, int value) {
  int low = begin; int high = end;
  for (; low < high; ) {
    int middle = low + ((high - low) / 2);
    if (items[middle] < value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if ((low < end) && (items[low] == value)) {
    return low;
  }
  return -1;
}

INLINE void addOuterProduct(BlockSystem& sum, Array<Vec3, 6>& j, int mask, Vec3 residual) {
  #pragma unroll
  for (int c = 0; c < 6; c++) {
    if (isFree(mask, c)) {
      Vec3 column = j[c];
      sum.Gradient[c] += dot(column, residual);
      for (int r = c; r < 6; r++) {
        if (isFree(mask, r)) {
          sum.Hessian[c][r] += dot(column, j[r]);
        }
      }
    }
  }
}

INLINE void SumPoseObservations(BlockSystem& poseSum, CameraSystem& cameraSum, System& s, int pose, int first, int stride) {
  Lists& lists = s.Structure.PoseObservations;
  Camera& camera = s.Current.Cameras[s.Current.Poses[pose].Camera];
  Jacobian j{};
  Projection projection{};
  Array<Vec3, 6> byCamera{};
  for (int item = lists.Starts[pose] + first; item < lists.Starts[pose + 1]; item += stride) {
    Observation& o = s.Observations[lists.Items[item]];
    Linearize(j, projection, s, o);
    addOuterProduct(poseSum, j.Pose, 63, j.Residual);
    if (camera.Free != 0) {
      LinearizeCamera(byCamera, j, projection, camera, o.Kind);
      addOuterProduct(cameraSum.Camera, byCamera, camera.Free, j.Residual);
      #pragma unroll
      for (int r = 0; r < 6; r++) {
        if (isFree(camera.Free, r)) {
          Vec3 row = byCamera[r];
          #pragma unroll
          for (int c = 0; c < 6; c++) {
            cameraSum.Cross[c][r] += dot(row, j.Pose[c]);
          }
        }
      }
    }
  }
}

INLINE void addBlockSystem(System& s, int block, BlockSystem& system) {
  Block& diagonal = s.Work.Factor[s.Structure.Pattern.Columns.Starts[block]];
  DampedBlock& damped = s.Work.Damped[block];
  #pragma unroll
  for (int c = 0; c < 6; c++) {
    damped.Gradient[c] = system.Gradient[c];
    damped.Damping[c] = computeDamping(s.Parameters, system.Hessian[c][c]);
    s.Work.Solution[block][c] += system.Gradient[c];
    diagonal[c][c] += damped.Damping[c];
    for (int r = c; r < 6; r++) {
      diagonal[c][r] += system.Hessian[c][r];
    }
  }
}

INLINE int findBlock(System& s, int row, int column) {
  Lists& columns = s.Structure.Pattern.Columns;
  return FindSorted(columns.Items, columns.Starts[column], columns.Starts[column + 1], row);
}

INLINE void addPoseSystem(System& s, int pose) {
  int block = s.Structure.PoseBlocks[pose]; int cameraBlock = s.Structure.CameraBlocks[s.Current.Poses[pose].Camera];
  if (block < 0) {
    return;
  }
  addBlockSystem(s, block, s.Work.Poses[pose]);
  if (cameraBlock < 0) {
    return;
  }
  Block& term = s.Work.Cameras[pose].Cross;
  Block& sum = s.Work.Factor[findBlock(s, max(block, cameraBlock), min(block, cameraBlock))];
  #pragma unroll
  for (int c = 0; c < 6; c++) {
    #pragma unroll
    for (int r = 0; r < 6; r++) {
      if (cameraBlock > block) {
        sum[c][r] += term[c][r];
      } else {
        sum[c][r] += term[r][c];
      }
    }
  }
}

INLINE void addCameraSystem(System& s, int camera) {
  int block = s.Structure.CameraBlocks[camera];
  if (block < 0) {
    return;
  }
  Lists& lists = s.Structure.CameraPoses;
  BlockSystem sum{};
  for (int item = lists.Starts[camera]; item < lists.Starts[camera + 1]; item++) {
    BlockSystem& term = s.Work.Cameras[lists.Items[item]].Camera;
    #pragma unroll
    for (int c = 0; c < 6; c++) {
      sum.Gradient[c] += term.Gradient[c];
      for (int r = c; r < 6; r++) {
        sum.Hessian[c][r] += term.Hessian[c][r];
      }
    }
  }
  addBlockSystem(s, block, sum);
}

INLINE void AddVertexSystem(System& s, int vertex) {
  int poseCount = int(s.Current.Poses.length);
  if (vertex < poseCount) {
    addPoseSystem(s, vertex);
  } else {
    addCameraSystem(s, vertex - poseCount);
  }
}

INLINE void UpdateVertex(System& s, int vertex) {
  int block{};
  int camera = vertex - int(s.Current.Poses.length);
  if (camera < 0) {
    block = s.Structure.PoseBlocks[vertex];
    s.Candidate.Poses[vertex] = s.Current.Poses[vertex];
  } else {
    block = s.Structure.CameraBlocks[camera];
    s.Candidate.Cameras[camera] = s.Current.Cameras[camera];
  }
  double decrease = 0e+00;
  if (block >= 0) {
    Vector& step = s.Work.Solution[block];
    if (camera < 0) {
      MovePose(s.Candidate.Poses[vertex], step);
    } else {
      MoveCamera(s.Candidate.Cameras[camera], step);
    }
    DampedBlock& damped = s.Work.Damped[block];
    #pragma unroll
    for (int c = 0; c < 6; c++) {
      decrease += step[c] * (damped.Gradient[c] + (damped.Damping[c] * step[c]));
    }
  }
  s.Work.Scores[int(s.Current.Landmarks.length) + vertex] = Score{0e+00, decrease};
}

INLINE double computeDamping(Parameters& p, double diagonal) {
  if (diagonal < 1e-06) {
    return p.Damping * 1e-06;
  }
  return p.Damping * diagonal;
}

INLINE void addLink(Panel& link, Array<Vec3, 6>& block, int mask, Array<Vec3, 3>& landmark) {
  Vec3 x = landmark[0]; Vec3 y = landmark[1]; Vec3 z = landmark[2];
  #pragma unroll
  for (int r = 0; r < 6; r++) {
    if (isFree(mask, r)) {
      Vec3 column = block[r];
      link[0][r] += dot(column, x);
      link[1][r] += dot(column, y);
      link[2][r] += dot(column, z);
    }
  }
}

INLINE void EliminateLandmark(System& s, int landmark) {
  if (s.Current.Landmarks[landmark].Fixed) {
    return;
  }
  Structure& index = s.Structure;
  int begin = index.LandmarkObservations.Starts[landmark]; int end = index.LandmarkObservations.Starts[landmark + 1];
  for (int link = index.LinkStride * begin; link < index.LinkEnds[landmark]; link++) {
    s.Work.Links[link] = Panel{};
  }
  Vec3 diagonal{}, gradient{};
  double yx{}, zx{}, zy{};
  Jacobian j{};
  Projection projection{};
  Array<Vec3, 6> byCamera{};
  for (int item = begin; item < end; item++) {
    Observation& o = s.Observations[index.LandmarkObservations.Items[item]];
    Linearize(j, projection, s, o);
    Vec3 x = j.Landmark[0]; Vec3 y = j.Landmark[1]; Vec3 z = j.Landmark[2];
    diagonal = Vec3{diagonal.X + dot(x, x), diagonal.Y + dot(y, y), diagonal.Z + dot(z, z)};
    gradient = Vec3{gradient.X + dot(x, j.Residual), gradient.Y + dot(y, j.Residual), gradient.Z + dot(z, j.Residual)};
    yx += dot(y, x);
    zx += dot(z, x);
    zy += dot(z, y);
    int poseLink = index.ObservationLinks[index.LinkStride * item];
    if (poseLink >= 0) {
      addLink(s.Work.Links[poseLink], j.Pose, 63, j.Landmark);
    }
    if ((index.LinkStride == 2) && (index.ObservationLinks[(2 * item) + 1] >= 0)) {
      Camera& camera = s.Current.Cameras[s.Current.Poses[o.Pose].Camera];
      LinearizeCamera(byCamera, j, projection, camera, o.Kind);
      addLink(s.Work.Links[index.ObservationLinks[(2 * item) + 1]], byCamera, camera.Free, j.Landmark);
    }
  }
  Vec3 damping = Vec3{computeDamping(s.Parameters, diagonal.X), computeDamping(s.Parameters, diagonal.Y), computeDamping(s.Parameters, diagonal.Z)};
  Triangle l{};
  l.InverseDiagonal.X = 1e+00 / sqrt(diagonal.X + damping.X);
  l.YX = yx * l.InverseDiagonal.X;
  l.ZX = zx * l.InverseDiagonal.X;
  l.InverseDiagonal.Y = 1e+00 / sqrt((diagonal.Y + damping.Y) - (l.YX * l.YX));
  l.ZY = (zy - (l.ZX * l.YX)) * l.InverseDiagonal.Y;
  l.InverseDiagonal.Z = 1e+00 / sqrt(((diagonal.Z + damping.Z) - (l.ZX * l.ZX)) - (l.ZY * l.ZY));
  s.Work.Landmarks[landmark] = LandmarkSystem{l, solveLower(l, gradient), damping};
  for (int link = index.LinkStride * begin; link < index.LinkEnds[landmark]; link++) {
    Panel& panel = s.Work.Links[link];
    #pragma unroll
    for (int r = 0; r < 6; r++) {
      Vec3 row = solveLower(l, Vec3{panel[0][r], panel[1][r], panel[2][r]});
      panel[0][r] = row.X;
      panel[1][r] = row.Y;
      panel[2][r] = row.Z;
    }
  }
}

INLINE double sumLandmarkChi2(System& s, Estimate& e, int landmark) {
  Lists& lists = s.Structure.LandmarkObservations;
  double sum = 0e+00;
  Projection projection{};
  for (int item = lists.Starts[landmark]; item < lists.Starts[landmark + 1]; item++) {
    Project(projection, e, s.Observations[lists.Items[item]]);
    sum += ApplyLoss(s.Parameters, projection.Chi2);
  }
  return sum;
}

INLINE void moveLandmark(System& s, int landmark, Vec3 step) {
  Lists& lists = s.Structure.LandmarkObservations;
  if (lists.Starts[landmark] == lists.Starts[landmark + 1]) {
    return;
  }
  Pose& anchor = s.Current.Poses[s.Observations[lists.Items[lists.Starts[landmark]]].Pose];
  Vec3 position = loadVec3(s.Current.Landmarks[landmark].Position);
  Vec3 ray = addScaled(position, -1e+00, loadVec3(anchor.CameraToWorld.T));
  double stretch = 1e+00;
  if (dot(ray, ray) > 0e+00) {
    stretch = 1e+00 / max(1e+00 - (dot(ray, step) / dot(ray, ray)), 2.5e-01);
  }
  storeVec3(s.Candidate.Landmarks[landmark].Position, addScaled(position, stretch, step));
}

INLINE void UpdateLandmark(System& s, int landmark) {
  Structure& index = s.Structure;
  Landmark& candidate = s.Candidate.Landmarks[landmark];
  candidate = s.Current.Landmarks[landmark];
  double decrease = 0e+00;
  if (!candidate.Fixed) {
    LandmarkSystem& system = s.Work.Landmarks[landmark];
    Vec3 remainder = system.Gradient;
    for (int link = index.LinkStride * index.LandmarkObservations.Starts[landmark]; link < index.LinkEnds[landmark]; link++) {
      Panel& panel = s.Work.Links[link];
      Vector& blockStep = s.Work.Solution[index.LinkBlocks[link]];
      remainder = addScaled(remainder, -1e+00, Vec3{Dot(panel[0], blockStep), Dot(panel[1], blockStep), Dot(panel[2], blockStep)});
    }
    Vec3 step = solveUpper(system.Factor, remainder);
    decrease = dot(remainder, system.Gradient) + dot(multiplyElements(system.Damping, step), step);
    moveLandmark(s, landmark, step);
  }
  s.Work.Scores[landmark] = Score{sumLandmarkChi2(s, s.Candidate, landmark), decrease};
}

INLINE void ScoreLandmark(System& s, int landmark) {
  s.Work.Scores[landmark] = Score{sumLandmarkChi2(s, s.Current, landmark), 0e+00};
}

INLINE void Project(Projection& out, Estimate& e, Observation& o) {
  Pose& p = e.Poses[o.Pose];
  Camera& c = e.Cameras[p.Camera];
  Vec3 offset = addScaled(loadVec3(e.Landmarks[o.Landmark].Position), -1e+00, loadVec3(p.CameraToWorld.T));
  Vec3 point = scaleVec3(offset.X, loadVec3(p.CameraToWorld.R[0]));
  point = addScaled(point, offset.Y, loadVec3(p.CameraToWorld.R[1]));
  point = addScaled(point, offset.Z, loadVec3(p.CameraToWorld.R[2]));
  Vec3 information = Vec3{o.Information, o.Information, 0e+00};
  double inverseZ = 1e+00 / point.Z;
  bool projects = !(fabs(point.Z) < 1e-12);
  if (!projects) {
    inverseZ = 0e+00;
  }
  double x = point.X * inverseZ; double y = point.Y * inverseZ;
  double radius2 = (x * x) + (y * y);
  double distortion = 1e+00 + (radius2 * (c.K1 + (radius2 * c.K2)));
  double u = ((c.Fx * distortion) * x) + c.Cx; double v = ((c.Fy * distortion) * y) + c.Cy;
  Vec3 residual = Vec3{o.Measurement[0] - u, o.Measurement[1] - v, 0e+00};
  if (o.Kind == 1) {
    residual.Z = o.Measurement[2] - (u - (c.Bf * inverseZ));
    information.Z = o.Information;
  }
  if (o.Kind == 2) {
    residual.Z = o.Measurement[2] - point.Z;
    information.Z = o.DepthInformation;
  }
  if (!projects) {
    information = Vec3{0e+00, 0e+00, 0e+00};
  }
  out.Point = point;
  out.X = x;
  out.Y = y;
  out.InverseZ = inverseZ;
  out.Radius2 = radius2;
  out.Distortion = distortion;
  out.Residual = residual;
  out.Information = information;
  out.Chi2 = dot(multiplyElements(residual, information), residual);
}

INLINE double ApplyLoss(Parameters& p, double chi2) {
  double limit = p.LossScale * p.LossScale;
  if ((p.Loss == 1) && (chi2 > limit)) {
    return ((2e+00 * p.LossScale) * sqrt(chi2)) - limit;
  }
  if ((p.Loss == 2) && (chi2 > limit)) {
    return limit / 3e+00;
  }
  if (p.Loss == 2) {
    double ratio = chi2 / limit;
    return chi2 * (1e+00 - (ratio * (1e+00 - (ratio / 3e+00))));
  }
  return chi2;
}

INLINE double ComputeLossSlope(Parameters& p, double chi2) {
  double limit = p.LossScale * p.LossScale;
  if ((p.Loss == 1) && (chi2 > limit)) {
    return p.LossScale / sqrt(chi2);
  }
  if ((p.Loss == 2) && (chi2 > limit)) {
    return 0e+00;
  }
  if (p.Loss == 2) {
    return (1e+00 - (chi2 / limit)) * (1e+00 - (chi2 / limit));
  }
  return 1e+00;
}

INLINE void Linearize(Jacobian& out, Projection& projection, System& s, Observation& o) {
  Project(projection, s.Current, o);
  Pose& p = s.Current.Poses[o.Pose];
  Camera& c = s.Current.Cameras[p.Camera];
  double slope = ComputeLossSlope(s.Parameters, projection.Chi2);
  double weight = sqrt(slope * projection.Information.X);
  out.Weight = Vec3{weight, weight, sqrt(slope * projection.Information.Z)};
  out.Residual = multiplyElements(out.Weight, projection.Residual);
  double x = projection.X; double y = projection.Y; double inverseZ = projection.InverseZ;
  double radial = (2e+00 * c.K1) + ((4e+00 * c.K2) * projection.Radius2);
  double fx = (weight * c.Fx) * inverseZ; double fy = (weight * c.Fy) * inverseZ;
  Vec3 byX = Vec3{fx * (projection.Distortion + ((radial * x) * x)), ((fy * radial) * x) * y, 0e+00};
  Vec3 byY = Vec3{((fx * radial) * x) * y, fy * (projection.Distortion + ((radial * y) * y)), 0e+00};
  Vec3 byZ = addScaled(scaleVec3(-x, byX), -y, byY);
  if (o.Kind == 1) {
    byX.Z = byX.X;
    byY.Z = byY.X;
    byZ.Z = byZ.X + (((weight * c.Bf) * inverseZ) * inverseZ);
  }
  if (o.Kind == 2) {
    byZ.Z = out.Weight.Z;
  }
  Vec3 point = projection.Point;
  out.Pose[0] = addScaled(scaleVec3(point.Z, byY), -point.Y, byZ);
  out.Pose[1] = addScaled(scaleVec3(point.X, byZ), -point.Z, byX);
  out.Pose[2] = addScaled(scaleVec3(point.Y, byX), -point.X, byY);
  out.Pose[3] = scaleVec3(-1e+00, byX);
  out.Pose[4] = scaleVec3(-1e+00, byY);
  out.Pose[5] = scaleVec3(-1e+00, byZ);
  #pragma unroll
  for (int i = 0; i < 3; i++) {
    Vec3 row = loadVec3(p.CameraToWorld.R[i]);
    out.Landmark[i] = addScaled(addScaled(scaleVec3(row.X, byX), row.Y, byY), row.Z, byZ);
  }
}

INLINE void LinearizeCamera(Array<Vec3, 6>& out, Jacobian& j, Projection& projection, Camera& c, Kind kind) {
  Vec3 byU = Vec3{j.Weight.X, 0e+00, 0e+00}; Vec3 byV = Vec3{0e+00, j.Weight.Y, 0e+00};
  if (kind == 1) {
    byU.Z = j.Weight.Z;
  }
  Vec3 undistorted = addScaled(scaleVec3(c.Fx * projection.X, byU), c.Fy * projection.Y, byV);
  out[0] = scaleVec3(projection.Distortion, undistorted);
  out[1] = scaleVec3(projection.Radius2, undistorted);
  out[2] = scaleVec3(projection.Radius2 * projection.Radius2, undistorted);
  out[3] = scaleVec3((c.Fy * projection.Y) * projection.Distortion, byV);
  out[4] = byU;
  out[5] = byV;
}

INLINE Score SumScores(System& s, int first, int stride) {
  Score sum{};
  for (int i = first; i < int(s.Work.Scores.length); i += stride) {
    sum.Chi2 += s.Work.Scores[i].Chi2;
    sum.Decrease += s.Work.Scores[i].Decrease;
  }
  return sum;
}

INLINE bool isFree(int mask, int unknown) {
  return ((mask >> unknown) & 1) != 0;
}

INLINE void MovePose(Pose& p, Vector& step) {
  double x = step[0] / 2e+00; double y = step[1] / 2e+00; double z = step[2] / 2e+00;
  double scale = 2e+00 / (((1e+00 + (x * x)) + (y * y)) + (z * z));
  Vec3 axis = Vec3{x, y, z}; Vec3 translation = Vec3{step[3], step[4], step[5]};
  #pragma unroll
  for (int i = 0; i < 3; i++) {
    Vec3 row = loadVec3(p.CameraToWorld.R[i]);
    p.CameraToWorld.T[i] += dot(row, translation);
    Vec3 tangent = cross(row, axis);
    storeVec3(p.CameraToWorld.R[i], addScaled(row, scale, addScaled(tangent, 1e+00, cross(tangent, axis))));
  }
}

INLINE void MoveCamera(Camera& c, Vector& step) {
  c.Fx *= 1e+00 + step[0];
  c.Fy *= (1e+00 + step[0]) + step[3];
  c.Cx += step[4];
  c.Cy += step[5];
  c.K1 += step[1];
  c.K2 += step[2];
}
