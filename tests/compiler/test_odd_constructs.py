"""Odd but valid C++, each against the value that the standard gives it."""
# ruff: noqa: E501  (one case a line)

import pytest

from lab.simulator import SourceError
from tests.cuda.running import run

CONSTRUCTS = {
    "a store through a comma and an assignment": ("struct P{int x;};", "P a{1},b{2},*p,*q=&b; (a.x++, b).x=5; (p=q)->x+=1; (a=b).x*=2; *out=a.x*10+b.x;", 126),
    "a static member of a call's result": ("struct S{static constexpr int k=3;}; __device__ S f(int*p){*p+=10;return {};}", "int v=f(out).k; *out+=v;", 13),
    "string": ("", "const char*s=\"hello\"; int n=0; while(*s) n+=*s++; *out=n+sizeof(\"ab\")+\"xyz\"[t+1];", 656),
    "string table": ("__device__ const char*names[]={\"a\",\"bcd\"};", "*out=names[t+1][2];", 100),
    "virtual": ("struct A{__device__ virtual int f(){return 1;}}; struct B:A{int k=5;__device__ int f()override{return k;}};", "A a;B b;A*p=t?&a:&b;*out=p->f();", 5),
    "virtual base": ("struct A{int x=1;}; struct B:virtual A{int y=2;}; struct C:virtual A{int z=3;}; struct D:B,C{};", "D d; d.x=7; C&c=d; *out=c.x*100+d.y*10+c.z;", 723),
    "a pointer to a member function": ("struct S{int v;__device__ int a(){return v;} __device__ int b(){return 2*v;}};", "S s{4}; auto m=t?&S::a:&S::b; *out=(s.*m)();", 8),
    "tuple": ("", "auto p=std::make_tuple(1,2.f,t+3); auto [a,b,c]=p; int u,v; std::tie(u,v)=std::make_pair(4,5); *out=a+b+c+u*v+std::get<0>(p);", 27),
    "array": ("", "cuda::std::array<int,3> a{1,2,3}; int s=0; for(auto it=a.begin();it!=a.end();++it)s+=*it; a.fill(2); *out=s+a[t]+a.size();", 11),
    "optional": ("", "cuda::std::optional<int> o; if(!t)o=4; *out=o.value_or(9)+o.has_value();", 5),
    "complex": ("", "cuda::std::complex<float> z(1,2); z=z*z+z; *out=z.real()*10+z.imag();", -14),
    "clamp": ("", "*out=std::clamp(t+9,0,5)+std::max({1,t+7,3})+std::minmax(t,2).second;", 14),
    "an index sequence": ("template<size_t...I> __device__ int f(std::index_sequence<I...>){return (I+...);}", "*out=f(std::make_index_sequence<5>{});", 10),
    "traits": ("", "*out=std::is_same_v<std::decay_t<const int&>,int>+sizeof(std::conditional_t<true,char,int>)+std::is_floating_point<float>::value;", 3),
    "static local": ("__device__ int next(){static int n=5; return n++;}", "next(); *out=next();", 6),
    "literals": ("constexpr int operator\"\"_k(unsigned long long v){return v*1000;}", "*out=2_k+u'a'+L'b'+U'c';", 2294),
    "enum class": ("enum class E:unsigned char{A=200,B};", "E e=t?E::A:E::B; switch(e){case E::A:*out=1;break;case E::B:*out=(int)e;}", 201),
    "unnamed unions": ("struct S{union{int i;float f;struct{short a,b;};}; __device__ S():i(0x20001){}};", "S s; *out=s.a+10*s.b;", 21),
    "a returned lambda": ("__device__ auto mk(int k){return [k](int x){return x*k;};}", "*out=mk(3)(4);", 12),
    "a lambda as a pointer": ("", "int(*f)(int)=[](int x){return x+1;}; *out=f(t+1);", 2),
    "copy this": ("struct S{int v;__device__ int f(){auto g=[*this]()mutable{return ++v;}; g(); return g()*10+v;}};", "*out=S{1}.f();", 31),
    "destructors of an array": ("struct D{int*p; __device__ D():p(0){} __device__ ~D(){if(p)*p=*p*2+1;}};", "{D d[3]; for(auto&e:d)e.p=out;}", 7),
    "lifetimes of temporaries": ("struct D{int*p;int v; __device__ ~D(){*p+=v;}};", "{const D&r=D{out,2}; *out=10;} t?D{out,5}.v:D{out,7}.v;", 19),
    "placement": ("struct S{int v;__device__ S(int v):v(v){}};", "alignas(4) char b[4]; S*s=new(b) S(6); *out=s->v;", 6),
    "rows of an array": ("__device__ int f(int(*m)[3]){return m[1][2];}", "int m[2][3]={{1,2,3},{4,5,6}}; *out=f(m)+(&m[1][0]-&m[0][0]);", 9),
    "goto": ("", "int k=0; again: if(++k<4){*out+=k; goto again;}", 6),
    "a switch into a loop": ("", "int n=5+t,c=(n+3)/4; switch(n%4){case 0:do{++*out;case 3:++*out;case 2:++*out;case 1:++*out;}while(--c>0);}", 5),
    "a wide case range": ("", "switch(t+500){case 0 ... 1000:*out=1;break;default:*out=2;}", 1),
    "a statement expression": ("", "*out=({int s=0;for(int k=0;k<3;k++)s+=k;s;})+1;", 4),
    "long double": ("", "long double x=t+1.5L; *out=x*2;", 3),
    "bit fields of odd widths": ("struct S{int a:20; char c; unsigned long b:33;short d;};", "S s{-5,1,1ul<<32,2}; s.a+=t+1; *out=s.a+(s.b>>32)+s.c;", -2),
    "int128": ("", "unsigned __int128 x=(unsigned __int128)(t+3)<<64; *out=x>>64;", 3),
    "offsetof": ("struct S{char a;double b;};", "*out=offsetof(S,b)+alignof(S);", 16),
    "a pointer as a number": ("", "uintptr_t p=(uintptr_t)out; *(int*)((p+3)&~3ul)=p%4+2;", 2),
    "inherited constructors": ("struct A{int v;__device__ A(int v):v(v){}}; struct B:A{using A::A;};", "*out=B(4).v;", 4),
    "default arg": ("__device__ int f(int k=threadIdx.x+2){return k;}", "*out=f();", 2),
    "ref threadIdx": ("__device__ int f(const uint3&v,int k){return (&v.x)[k];}", "*out=f(threadIdx,t)+dim3(threadIdx).x+std::max(blockDim.x,1u);", 1),
    "C's variadic functions": ("__device__ int f(int a,...){return a;}", "*out=f(3,1.0,2);", 3),
    "inline var": ("struct S{static inline constexpr int T[2]={3,4};};", "*out=S::T[t+1];", 4),
    "operator arrow": ("struct P{int*p;__device__ int&operator*(){return *p;} __device__ P operator++(int){return {p++};} __device__ bool operator!=(P o){return p!=o.p;}};", "int a[3]={1,2,3}; for(P i{a};i!=P{a+3};) *out+=*i++;", 6),
    "constant recursion": ("constexpr int fib(int n){return n<2?n:fib(n-1)+fib(n-2);}", "*out=fib(10);", 55),
    "missing return": ("__device__ int f(int x){if(x==0)return 2;}", "*out=f(t);", 2),
    "a shared object": ("struct S{int v;__device__ S(){}};", "__shared__ S s; s.v=3; *out=s.v;", 3),
    "volatile local": ("", "volatile int k=0; while(k<3)k=k+1; *out=k;", 3),
    "mutable member": ("struct S{mutable int n=0;__device__ int f()const{return ++n;}};", "const S s; s.f(); *out=s.f();", 2),
    "free begin and end": ("struct R{int a,b;}; struct I{int v;__device__ int operator*(){return v;}__device__ void operator++(){v++;}__device__ bool operator!=(I o){return v!=o.v;}}; __device__ I begin(R r){return{r.a};} __device__ I end(R r){return{r.b};}", "for(int v:R{1,4})*out+=v;", 6),
    "deduced template arguments": ("template<class T>struct W{T v;__device__ W(T v):v(v){}};", "W w(3.5f); *out=w.v*2;", 7),
    "bit cast": ("", "float f=1; int i; memcpy(&i,&f,4); *out=i>>23; *out+=__builtin_bit_cast(int,f)>>23;", 254),
    "memset": ("struct S{int a;float b;};", "S s[2]; memset(s,0,sizeof s); *out=s[1].a+s[t].b+1;", 1),
    "linked": ("struct N{N*n;int v;};", "N c{0,3},b{&c,2},a{&b,1}; for(N*p=&a;p;p=p->n)*out+=p->v;", 6),
    "swapped pointers": ("", "int a=1,b=2,*p=&a,*q=&b; for(int k=0;k<3;k++){int*r=p;p=q;q=r;*p+=10;} *out=a*100+b;", 1122),
    "empty": ("struct E{}; __device__ E f(E e){return e;}", "E a,b=f(a); a=b; *out=sizeof b;", 1),
    "designated": ("struct S{int a,b,c;};", "S s={.a=1,.c=3}; *out=s.a+s.b+s.c;", 4),
    "attributes": ("[[nodiscard]] __device__ __noinline__ int f(int x) noexcept {return x;} __device__ __attribute__((always_inline)) inline int g(int x){return x+1;}", "[[maybe_unused]] int u; *out=g(f(2));", 3),
    "host struct": ("struct H{std::vector<int> v; void f(){cudaFree(0);}}; static int host_n=3; __host__ __device__ int both(int x){return x;}", "*out=both(2);", 2),
    "host const": ("static const float K=2.5f; const int N=sizeof(K);", "*out=K*N;", 10),
    "likely": ("", "if(__builtin_expect(t==0,1))*out=1; __builtin_assume(t<5); if(t>9)__builtin_unreachable();", 1),
    "unsigned loop": ("", "for(unsigned char c=250;c!=3;c++)++*out;", 9),
    "move": ("struct M{int v;__device__ M(int v):v(v){} __device__ M(M&&o):v(o.v){o.v=0;}}; __device__ M mk(){M m(3);return m;}", "M a=mk(); M b=std::move(a); *out=b.v*10+a.v;", 30),
    "nullptr": ("__device__ int f(std::nullptr_t){return 1;} __device__ int f(int){return 2;}", "*out=f(nullptr);", 1),
    "volatile struct": ("", "volatile int2 v; v.x=1; v.y=2; *out=v.x+v.y;", 3),
    "a struct of an array": ("struct A{int v[40];};", "A a={}; a.v[t+3]=2; A b=a; *out=b.v[3]+b.v[39];", 2),
    "structured bindings": ("", "std::pair<int,int> p{1,2}; auto&[a,b]=p; b=5; int arr[2]={3,4}; auto [c,d]=arr; *out=p.second+c*d;", 17),
    "for over braces": ("", "for (int s : {4, 2, 1}) *out = *out * 10 + s;", 421),
    "a declaration in while": ("", "int m = 8; while (int h = m / 2) { *out += h; m = h; }", 7),
    "a member's own copy": ("struct L{int v=1; L()=default; __device__ L(const L&o):v(o.v+1){} __device__ void operator=(const L&o){v=o.v*10;}}; struct H{L l;};", "H a,b=a,c; c=b; *out=[a]{return a.l.v;}()+c.l.v;", 22),
    "128 bits": ("", "__int128 x=-(__int128(t+3)<<70)-5; *out=(x/7>>64)+x%7+(x<0)+(double(x)<-1e21)+(__int128(1e20+t)>>64);", -25),
    "a table of functions": ("__device__ int a(int x){return x+1;} __device__ int b(int x){return x*5;} __device__ int(*T[2])(int)={a,b};", "*out=T[t+1](T[t](1));", 10),
    "a function as a member": ("__device__ int a(int x){return x+1;} struct S{int(*f)(int); int(*rows)[2]; int v;};", "S s{a,0,3}; *out=s.f(s.v)+sizeof s;", 28),
    "a returned function": ("__device__ int a(int x){return x+1;} __device__ int(*pick(int))(int){return a;}", "*out=pick(t)(2);", 3),
    "a pure virtual function": ("struct A{__device__ virtual ~A(){} __device__ virtual int f()=0;}; struct B:A{__device__ int f(){return 3;}};", "B b; A&a=b; *out=a.f();", 3),
    "a base's padding": ("struct A{int x;char c;__device__ A(){}}; struct B:A{char d;};", "B b,c; b.x=1;b.c=2;b.d=3;c.d=9; (A&)c=b; *out=c.d*10+c.c;", 92),
}  # fmt: skip


@pytest.mark.parametrize("name", CONSTRUCTS)
def test_construct(name):
    before, body, expected = CONSTRUCTS[name]
    assert run(body, before) == [expected]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("static int n = t; *out = n;", "compile-error"),
        ("void *p = &&a; goto *p; a: *out = 1;", "unsupported"),
        ("*(int *)__builtin_alloca(t + 4) = 1;", "unsupported"),
    ],
)
def test_what_cannot_run_is_refused_on_its_line(body, kind):
    with pytest.raises(SourceError) as raised:
        run(body)
    assert (raised.value.kind, raised.value.site.line) == (kind, 3)


def test_a_thread_that_returns_through_a_destructor_is_not_waited_for():
    guard = "struct G { int *p; __device__ ~G() { *p += 1; } };"
    assert run("G g{out + t}; if (t >= 2) return; __syncthreads(); out[t] = 5;", guard, threads=4) == [6, 6, 1, 1]
